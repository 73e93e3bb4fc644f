//! Ctrl-C and its kin, as a request to stop.

use std::{
    ffi::c_int,
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
};

use signal_hook::{consts::signal, flag};

const STOPS: &[c_int] = &[
    signal::SIGINT,
    signal::SIGTERM,
    // Ctrl-Break, which is also how one Windows program asks another to stop.
    #[cfg(windows)]
    signal::SIGBREAK,
];

pub struct Signals(Arc<AtomicUsize>);

impl Signals {
    /// From now on, a first signal is only noted. A second ends the program at once.
    pub fn catch() -> io::Result<Self> {
        let (caught, again) = (
            Arc::new(AtomicUsize::new(0)),
            Arc::new(AtomicBool::new(false)),
        );
        for &number in STOPS {
            flag::register_conditional_shutdown(number, 128 + number, again.clone())?;
            flag::register(number, again.clone())?;
            flag::register_usize(number, caught.clone(), number as usize)?;
        }
        // With this caught, passing `ulimit -f` fails a write as a full disk does, and kills nothing.
        #[cfg(unix)]
        flag::register(signal::SIGXFSZ, Arc::default())?;
        Ok(Self(caught))
    }

    pub fn caught(&self) -> Option<u8> {
        Some(self.0.load(Ordering::Relaxed) as u8).filter(|&number| number != 0)
    }
}
