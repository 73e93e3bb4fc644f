//! The library's warnings, for a function of the caller's.

use std::{
    ffi::{c_char, c_void},
    ptr,
};

use pixgraph_ir::ForkSafeMutex;

use crate::boundary::c_text;

/// It is called on any thread, for one warning at a time. It must not call pixgraph, or throw.
pub type pixgraph_warning_handler =
    Option<extern "C" fn(message: *const c_char, context: *mut c_void)>;

/// The handler, and the address of its context.
static HANDLER: ForkSafeMutex<(pixgraph_warning_handler, usize)> = ForkSafeMutex::new((None, 0));

/// Sets the process's handler of warnings, such as that a state has started again. With NULL, as at first, they are dropped.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_on_warning(handler: pixgraph_warning_handler, context: *mut c_void) {
    *HANDLER.lock() = (handler, context.expose_provenance());
    pixgraph::internal::send_warnings_to(|message| {
        // The lock keeps a handler that is replaced from being called afterwards.
        let current = HANDLER.lock();
        if let (Some(handler), context) = *current {
            handler(
                c_text(&message).as_ptr(),
                ptr::with_exposed_provenance_mut(context),
            );
        }
    });
}
