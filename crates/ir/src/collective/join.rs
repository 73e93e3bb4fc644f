//! The points of all levels of a pyramid, as one list.

use crate::{
    Budget, Column,
    ColumnType::{self, F32, Int},
    Element, List, ListId, Stop,
};

/// The most levels that are joined.
const MAX_LEVELS: usize = 64;

/// The points of one level of a pyramid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    /// The points, in the level's own pixels.
    pub points: ListId,
    /// The width and the height of level 0 over those of this level. Neither is under 1.
    pub ratio: [f64; 2],
}

const fn columns(score: ColumnType) -> [Column; 6] {
    [
        Column::new("x", F32),
        Column::new("y", F32),
        Column::new("score", score),
        Column::new("level", Int),
        Column::new("level_x", Int),
        Column::new("level_y", Int),
    ]
}

impl Level {
    /// The fields of the joined list, for scores of this type.
    pub fn columns(score: Element) -> &'static [Column] {
        if score.is_float() {
            const { &columns(F32) }
        } else {
            const { &columns(Int) }
        }
    }

    /// Where the centre of one of this level's pixels lies in level 0.
    #[inline]
    pub fn full_size(&self, at: [f64; 2]) -> [f32; 2] {
        [0, 1].map(|axis| ((at[axis] + 0.5) * self.ratio[axis] - 0.5) as f32)
    }

    /// A number that is lower for a point that comes earlier.
    #[inline]
    fn key(&self, point: &[f64]) -> u128 {
        let [x, y] = self.full_size([point[0], point[1]]).map(f32::to_bits);
        let score = point[2].to_bits();
        let rank = if point[2] < 0.0 {
            score
        } else {
            score ^ (u64::MAX >> 1)
        };
        (u128::from(rank) << 64) | (u128::from(y) << 32) | u128::from(x)
    }
}

/// Adds one picture to `joined`: its points by score, then full-size row and column, then level.
pub fn join_levels<'a>(
    levels: &[Level],
    limit: Option<usize>,
    list: impl Fn(ListId) -> &'a List,
    picture: usize,
    joined: &mut List,
    budget: &Budget,
) -> Result<(), Stop> {
    const NONE_LEFT: u128 = u128::MAX;
    let mut left: [&[f64]; MAX_LEVELS] = [&[]; MAX_LEVELS];
    let mut heads = [NONE_LEFT; MAX_LEVELS];
    let head = |n: usize, points: &[f64]| {
        points
            .get(..3)
            .map_or(NONE_LEFT, |point| levels[n].key(point))
    };
    for (n, level) in levels.iter().enumerate() {
        left[n] = list(level.points).values_of(picture);
        heads[n] = head(n, left[n]);
    }
    let all: usize = left.iter().map(|points| points.len() / 3).sum();
    let count = all.min(limit.unwrap_or(usize::MAX));
    joined.try_start_picture(count, budget)?;
    for _ in 0..count {
        // Each level is in order already, so the next point is the head of one of them.
        let first = (0..)
            .zip(&heads[..levels.len()])
            .min_by_key(|&(_, &key)| key);
        let n = first.map_or(0, |(n, _)| n);
        let (&[x, y, score], rest) = left[n].split_first_chunk().expect("points are left");
        let [full_x, full_y] = levels[n].full_size([x, y]);
        joined.try_push(
            &[full_x.into(), full_y.into(), score, n as f64, x, y],
            budget,
        )?;
        (left[n], heads[n]) = (rest, head(n, rest));
    }
    Ok(())
}
