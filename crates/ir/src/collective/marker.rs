//! The shapes that stand for the items of a list.

use crate::{Budget, Extent, List, Rect, Span, Stop};

/// How the items of a list are drawn: boxes as outlines, points as rings.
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
    /// The list starts with `x` and `y`, and holds boxes if it goes on with `width` and `height`.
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
        let boxes = list.column_index("width").is_some();
        for (number, item) in list.items_of(picture).enumerate() {
            budget.check_at(number, extent.width + extent.height)?;
            let [x, y] = [item[0], item[1]].map(|at| at.round_ties_even() as i64);
            if boxes {
                self.outline(
                    Span::new(x, x + item[2] as i64),
                    Span::new(y, y + item[3] as i64),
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
