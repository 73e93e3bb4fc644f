//! Values that stay safe across `fork`.
//!
//! A forked child has a copy of all of its parent's memory, but only the thread that forked. A lock that another
//! thread held is never released there, and what it guards may be half changed.

use std::{
    mem, process,
    sync::{
        Mutex, MutexGuard, PoisonError, TryLockError,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
};

use once_cell::race::OnceBox;

/// A mutex for a cache or a pool, which may start again from its default at any time.
///
/// A forked child never waits for a thread of its parent: if it finds the lock held, it goes on with a new
/// lock and a default value. Poisoning is ignored.
#[derive(Default)]
pub struct ForkSafeMutex<T: Default> {
    value: Mutex<T>,
    /// The first process that took the lock, or 0. Only its threads can trust a holder to be alive.
    process: AtomicU32,
    /// What has taken its place. Setting an `OnceBox` blocks nobody, unlike an `OnceLock`.
    successor: OnceBox<Self>,
}

impl<T: Default> ForkSafeMutex<T> {
    /// A mutex that starts with this value.
    pub const fn new(value: T) -> Self {
        Self {
            value: Mutex::new(value),
            process: AtomicU32::new(0),
            successor: OnceBox::new(),
        }
    }

    /// Takes the lock, and waits if another thread of this process has it.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.acquire()
            .unwrap_or_else(|busy| busy.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Takes the lock, unless another thread of this process has it.
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.acquire().ok()
    }

    /// The guard, or else a mutex that is safe to wait for. A free lock costs no system call.
    fn acquire(&self) -> Result<MutexGuard<'_, T>, &Mutex<T>> {
        if let Some(successor) = self.successor.get() {
            return successor.acquire();
        }
        if self.process.load(SeqCst) == 0 {
            self.process.store(process::id(), SeqCst);
        }
        match self.value.try_lock() {
            Ok(guard) => Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            Err(_) if self.process.load(SeqCst) == process::id() => Err(&self.value),
            Err(_) => self.successor.get_or_init(Box::default).acquire(),
        }
    }
}

impl<T: Default> Drop for ForkSafeMutex<T> {
    fn drop(&mut self) {
        // Only a thread that a fork left behind can still hold it, and the value may be half changed.
        if matches!(self.value.try_lock(), Err(TryLockError::WouldBlock)) {
            mem::forget(mem::take(&mut self.value));
        }
    }
}

/// A value that depends on threads or on child processes, and so is of use only in the process that made it.
///
/// A forked child cannot reach it, and does not run its destructor.
pub struct ProcessBound<T> {
    value: Option<T>,
    process: u32,
}

impl<T> ProcessBound<T> {
    /// Binds a value to this process.
    pub fn new(value: T) -> Self {
        let (value, process) = (Some(value), process::id());
        Self { value, process }
    }

    /// The value, unless this is a forked child.
    pub fn get(&self) -> Option<&T> {
        self.value
            .as_ref()
            .filter(|_| self.process == process::id())
    }

    /// The value, unless this is a forked child.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.value
            .as_mut()
            .filter(|_| self.process == process::id())
    }

    /// The value, unless this is a forked child.
    pub fn into_inner(mut self) -> Option<T> {
        self.value.take_if(|_| self.process == process::id())
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.process != process::id() {
            mem::forget(self.value.take());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{rc::Rc, thread, time::Duration};

    use super::*;

    #[test]
    fn a_thread_waits_for_a_holder_in_its_own_process() {
        let mutex = ForkSafeMutex::new(1);
        thread::scope(|scope| {
            let mut held = mutex.lock();
            let waiter = scope.spawn(|| *mutex.lock());
            assert!(mutex.try_lock().is_none());
            thread::sleep(Duration::from_millis(20));
            *held = 2;
            drop(held);
            assert_eq!(waiter.join().unwrap(), 2);
        });
    }

    #[test]
    fn a_child_keeps_a_free_value_and_neither_waits_for_nor_drops_a_held_one() {
        let counted = Rc::new(());
        let mutex = ForkSafeMutex::new(vec![counted.clone()]);
        mutex.process.store(!process::id(), SeqCst);
        let held_in_parent = mutex.lock();
        assert_eq!(held_in_parent.len(), 1);
        mem::forget(held_in_parent);
        mutex.lock().extend([Rc::new(()), Rc::new(())]);
        assert_eq!(mutex.lock().len(), 2);
        drop(mutex);
        assert_eq!(Rc::strong_count(&counted), 2);
    }

    #[test]
    fn a_child_neither_reaches_nor_drops_a_bound_value() {
        let counted = Rc::new(());
        let mut bound = ProcessBound::new(counted.clone());
        assert!(bound.get_mut().is_some());
        bound.process = !process::id();
        assert!(bound.get().is_none() && bound.into_inner().is_none());
        assert_eq!(Rc::strong_count(&counted), 2);
    }
}
