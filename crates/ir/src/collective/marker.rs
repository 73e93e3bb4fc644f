//! The shapes that stand for the items of a list.

use crate::{Budget, Extent, List, Rect, Span, Stop};

/// How the items of a list are drawn: boxes as outlines, points as rings, and pairs of points as lines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marker {
    /// The width of a line in pixels. It grows inwards.
    pub thickness: u32,
    /// A ring ends with the pixels whose distance from its point rounds to this.
    pub radius: u32,
}

impl Marker {
    /// Gives `paint` rectangles within `extent` that together cover the marks of one picture.
    ///
    /// The list starts with `x` and `y`, and holds boxes if it goes on with `width` and `height`. With `to_x` and `to_y`
    /// there, which lie within 2^29 of 0, it holds lines.
    pub fn rectangles(
        self,
        list: &List,
        picture: usize,
        extent: Extent,
        budget: &Budget,
        mut paint: impl FnMut(Rect) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let whole = extent.rect();
        let mut clipped = |x: Span, y: Span| {
            let rect = Rect {
                x: x.intersect(whole.x),
                y: y.intersect(whole.y),
            };
            if rect.is_empty() { Ok(()) } else { paint(rect) }
        };
        let (boxes, lines) = (
            list.column_index("width").is_some(),
            list.column_index("to_x").is_some(),
        );
        for (number, item) in list.items_of(picture).enumerate() {
            budget.check_at(number, extent.width + extent.height)?;
            let [x, y] = [item[0], item[1]].map(|at| at.round_ties_even() as i64);
            if boxes {
                self.outline(
                    Span::new(x, x + item[2] as i64),
                    Span::new(y, y + item[3] as i64),
                    &mut clipped,
                )?;
            } else if lines {
                self.line(
                    [x, y],
                    [item[2] as i64, item[3] as i64],
                    extent,
                    &mut clipped,
                )?;
            } else {
                self.ring(x, y, &mut clipped)?;
            }
        }
        Ok(())
    }

    fn outline(
        self,
        x: Span,
        y: Span,
        paint: &mut impl FnMut(Span, Span) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let line = i64::from(self.thickness);
        let ends = |span: Span| {
            [
                Span::new(span.start, span.start + line),
                Span::new(span.end - line, span.end),
            ]
            .map(|end| end.intersect(span))
        };
        ends(x).into_iter().try_for_each(|side| paint(side, y))?;
        ends(y).into_iter().try_for_each(|side| paint(x, side))
    }

    /// A line takes a step for each pixel along its longer axis. There it is `thickness` across.
    fn line(
        self,
        from: [i64; 2],
        to: [i64; 2],
        extent: Extent,
        paint: &mut impl FnMut(Span, Span) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let long = usize::from((to[1] - from[1]).abs() > (to[0] - from[0]).abs());
        let [from, to] = if from[long] <= to[long] {
            [from, to]
        } else {
            [to, from]
        };
        let (run, rise, line) = (
            (to[long] - from[long]).max(1),
            to[1 - long] - from[1 - long],
            i64::from(self.thickness),
        );
        let mut steps =
            from[long].max(0)..(to[long] + 1).min([extent.width, extent.height][long] as i64);
        steps.try_for_each(|at| {
            let start = from[1 - long]
                + rise.signum() * ((2 * (at - from[long]) * rise.abs() + run) / (2 * run))
                - line / 2;
            let [along, across] = [Span::new(at, at + 1), Span::new(start, start + line)];
            if long == 0 {
                paint(along, across)
            } else {
                paint(across, along)
            }
        })
    }

    fn ring(
        self,
        x: i64,
        y: i64,
        paint: &mut impl FnMut(Span, Span) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let outer = i64::from(self.radius);
        for dy in -outer..=outer {
            // How far a disc reaches along this row, or -1 if it misses the row.
            let reach = |radius: i64| {
                if dy.abs() > radius {
                    -1
                } else {
                    (radius * radius + radius - dy * dy).isqrt()
                }
            };
            let (disc, hole) = (reach(outer), reach(outer - i64::from(self.thickness)));
            let row = Span::new(y + dy, y + dy + 1);
            if hole < 0 {
                paint(Span::new(x - disc, x + disc + 1), row)?;
            } else {
                paint(Span::new(x - disc, x - hole), row)?;
                paint(Span::new(x + hole + 1, x + disc + 1), row)?;
            }
        }
        Ok(())
    }
}
