//! Greedy suppression of boxes. Each is tested against those kept so far, a vector of them at a time.

use pixgraph_ir::{List, Reused, Stop, collective::Candidate};

use super::{bands::Workers, vectors::widest};

const LANES: usize = 16;

#[derive(Default)]
pub(super) struct Suppressor {
    /// The rank of each box in the high half, and its position in the low.
    keys: Reused<u64>,
    /// The edges and classes of the boxes that are kept. Spare lanes hold NaN, which suppresses nothing.
    kept: Reused<[[f32; LANES]; 5]>,
}

impl Suppressor {
    /// Adds to `list` the boxes of one picture that are kept.
    pub fn suppress(
        &mut self,
        boxes: &List,
        picture: usize,
        limit: Option<usize>,
        Workers { isa, budget, .. }: Workers<'_>,
        list: &mut List,
    ) -> Result<(), Stop> {
        let key = |(position, item)| u64::from(Candidate::of(item).rank()) << 32 | position as u64;
        self.keys.clear();
        self.keys
            .extend(boxes.items_of(picture).enumerate().map(key), budget)?;
        self.keys.sort_unstable();
        self.kept.clear();
        list.try_start_picture(0, budget)?;
        let mut count = 0;
        for (rank, &key) in self.keys.iter().enumerate() {
            if Some(count) == limit {
                break;
            }
            budget.check_at(rank, 1024)?;
            let item = boxes.item_of(picture, key as u32 as usize);
            let (candidate, mut is_suppressed) = (Candidate::of(item), false);
            widest(
                isa,
                #[inline(always)]
                || is_suppressed = yields_to_any(&candidate, &self.kept),
            );
            if is_suppressed {
                continue;
            }
            if count % LANES == 0 {
                self.kept.push([[f32::NAN; LANES]; 5], budget)?;
            }
            for (lanes, number) in self.kept[count / LANES]
                .iter_mut()
                .zip(candidate.edges_and_class())
            {
                lanes[count % LANES] = number;
            }
            list.try_push(&item[..item.len() - Candidate::COLUMNS], budget)?;
            count += 1;
        }
        Ok(())
    }
}

#[inline(always)]
fn yields_to_any(candidate: &Candidate, kept: &[[[f32; LANES]; 5]]) -> bool {
    for [left, top, right, bottom, class] in kept {
        let mut any = false;
        for n in 0..LANES {
            any |= candidate.yields_to([left[n], top[n], right[n], bottom[n], class[n]]);
        }
        if any {
            return true;
        }
    }
    false
}
