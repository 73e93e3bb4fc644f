//! What one run may spend: memory up to a limit, and time until its caller interrupts it.
//!
//! The size of every plane is known from the plan. That of a list, and of the memory that finds its items,
//! follows from the pixels, so back ends keep such data in the vectors of this module.

mod reused;
mod temporary;

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

pub use reused::Reused;
pub use temporary::Temporary;

/// Says whether a run should stop. Any of the run's threads may call it, as often as every microsecond.
pub type Interrupt = Arc<dyn Fn() -> bool + Send + Sync>;

/// How many simple operations, such as looking at a pixel, [`Budget::check_at`] allows between two checks.
const WORK_BETWEEN_CHECKS: usize = 1 << 18;

/// Why a run ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// It would take more memory than it may.
    #[error("the run needs at least {needed} bytes, over the limit of {limit}")]
    OverLimit {
        /// The bytes in use, and those that were asked for.
        needed: u64,
        /// The most that it may take.
        limit: u64,
    },
    /// The system refused so many bytes.
    #[error("there is not enough memory for {0} bytes")]
    NoMemory(u64),
    /// The caller asked for it.
    #[error("the run was interrupted")]
    Interrupted,
}

/// The account of one run. All of its threads share it.
pub struct Budget {
    /// No two budgets have the same.
    id: u64,
    limit_bytes: u64,
    planned_bytes: u64,
    used_bytes: AtomicU64,
    interrupt: Option<Interrupt>,
    interrupted: AtomicBool,
}

/// No limit, and no interrupt.
impl Default for Budget {
    fn default() -> Self {
        Self::new(u64::MAX, 0, None)
    }
}

impl Budget {
    /// A budget of `limit_bytes`, of which the plan's own buffers take `planned_bytes`.
    pub fn new(limit_bytes: u64, planned_bytes: u64, interrupt: Option<Interrupt>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            limit_bytes,
            planned_bytes,
            used_bytes: AtomicU64::new(planned_bytes),
            interrupt,
            interrupted: AtomicBool::new(false),
        }
    }

    /// The same terms, for another run.
    pub fn renewed(&self) -> Self {
        Self::new(self.limit_bytes, self.planned_bytes, self.interrupt.clone())
    }

    /// Counts memory as used, unless that would pass the limit.
    pub fn take(&self, bytes: usize) -> Result<(), Stop> {
        let (limit, with) = (self.limit_bytes, |used: u64| {
            used.saturating_add(bytes as u64)
        });
        let within = |used| Some(with(used)).filter(|&total| total <= limit);
        match self.used_bytes.fetch_update(Relaxed, Relaxed, within) {
            Ok(_) => Ok(()),
            Err(used) => Err(Stop::OverLimit {
                needed: with(used),
                limit,
            }),
        }
    }

    /// Counts memory as free again.
    pub fn release(&self, bytes: usize) {
        let without = |used: u64| Some(used.saturating_sub(bytes as u64));
        let _ = self.used_bytes.fetch_update(Relaxed, Relaxed, without);
    }

    /// How much more it may take.
    pub fn free_bytes(&self) -> usize {
        let free = self
            .limit_bytes
            .saturating_sub(self.used_bytes.load(Relaxed));
        free.try_into().unwrap_or(usize::MAX)
    }

    /// Whether [`Budget::check`] can ever fail.
    pub fn is_interruptible(&self) -> bool {
        self.interrupt.is_some()
    }

    /// Fails if the run is interrupted. Once it has failed it always does, on every thread.
    ///
    /// The caller's code runs here, and may itself start a run on this thread.
    #[inline]
    pub fn check(&self) -> Result<(), Stop> {
        match &self.interrupt {
            Some(interrupt) if self.interrupted.load(Relaxed) || interrupt() => {
                self.interrupted.store(true, Relaxed);
                Err(Stop::Interrupted)
            }
            _ => Ok(()),
        }
    }

    /// [`Budget::check`] for turn `index` of a loop whose turns each take about `work` simple operations. It
    /// checks in so few turns that the cost does not show.
    #[inline(always)]
    pub fn check_at(&self, index: usize, work: usize) -> Result<(), Stop> {
        match index.wrapping_mul(work) % WORK_BETWEEN_CHECKS + work >= WORK_BETWEEN_CHECKS {
            true => self.check(),
            false => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plan_and_what_is_taken_count_until_it_is_released() {
        let budget = Budget::new(100, 30, None);
        assert_eq!(budget.take(70), Ok(()));
        assert_eq!(
            budget.take(1),
            Err(Stop::OverLimit {
                needed: 101,
                limit: 100
            })
        );
        budget.release(1);
        assert_eq!(
            (budget.take(1), budget.renewed().free_bytes()),
            (Ok(()), 70)
        );
    }

    #[test]
    fn one_yes_interrupts_a_run_for_good() {
        let once = AtomicBool::new(true);
        let budget = Budget::new(0, 0, Some(Arc::new(move || once.swap(false, Relaxed))));
        assert_eq!(
            [budget.check(), budget.check()],
            [Err(Stop::Interrupted); 2]
        );
    }
}
