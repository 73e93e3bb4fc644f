//! Finds the runs of non-zero pixels in a row of a mask.

use pixgraph_ir::{Budget, Reused, Stop};

use super::vectors::{bits_equal, each_chunk};

/// Neighbouring non-zero pixels of one row.
#[derive(Clone, Copy)]
pub(super) struct PixelRun {
    pub start: u32,
    pub end: u32,
    /// 0, until the labelling of components sets it.
    pub label: u32,
}

/// Replaces `runs` by those of `row`, from left to right.
pub(super) fn find_runs(
    row: &[u8],
    runs: &mut Reused<PixelRun>,
    budget: &Budget,
) -> Result<(), Stop> {
    runs.clear();
    let (mut inside, mut start, mut pushed) = (false, 0, Ok(()));
    each_chunk(
        row,
        #[inline(always)]
        |word, chunk| {
            let set = !bits_equal(chunk, 0);
            let mut changes = set ^ ((set << 1) | u64::from(inside));
            while changes != 0 {
                let x = 64 * word as u32 + changes.trailing_zeros();
                if inside
                    && let Err(stop) = runs.push(
                        PixelRun {
                            start,
                            end: x,
                            label: 0,
                        },
                        budget,
                    )
                {
                    pushed = Err(stop);
                }
                (inside, start, changes) = (!inside, x, changes & (changes - 1));
            }
        },
    );
    if inside {
        let end = row.len() as u32;
        runs.push(
            PixelRun {
                start,
                end,
                label: 0,
            },
            budget,
        )?;
    }
    pushed
}
