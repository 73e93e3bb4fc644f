//! Where reads land, and what they see outside a plane, at the sizes and values of one program.

use crate::{Axis, Border, Index, Instr, Map, Program, Read, ReadBorder, Rect, Scalar, Span, Taps};

impl ReadBorder {
    /// The border with the value that its constant has in a program.
    pub fn bound(self, program: &Program) -> Border {
        self.map(|fill| program.uniforms[fill].value)
    }
}

impl Index {
    /// Where `p` lands, before any border applies.
    #[inline(always)]
    pub fn apply(self, p: i64, program: &Program) -> i64 {
        let mapped = match self.map {
            Map::Scaled { times, over: 1 } => p * i64::from(times),
            Map::Scaled { times, over } => (p * i64::from(times)).div_euclid(over.into()),
            Map::Shifted { origin, reversed } => {
                let Scalar::Int(origin) = program.uniforms[origin].value else {
                    panic!("an origin is an integer")
                };
                let origin = origin as i64;
                if reversed { origin - p } else { origin + p }
            }
            Map::Table(table) => program.tables[table].values.ints()[p as usize].into(),
        };
        mapped + i64::from(self.offset)
    }

    /// Where the coordinates of `span` land, before any border applies.
    #[inline]
    pub fn footprint(self, span: Span, program: &Program) -> Span {
        if span.is_empty() {
            return Span::default();
        }
        let [a, b] = [span.start, span.end - 1].map(|p| self.apply(p, program));
        Span::new(a.min(b), a.max(b) + 1)
    }
}

impl Read {
    /// What the pixels of `region` read, before the border applies.
    #[inline]
    pub fn footprint(&self, region: Rect, program: &Program) -> Rect {
        Rect {
            x: self.x.footprint(region.x, program),
            y: self.y.footprint(region.y, program),
        }
    }
}

impl Taps {
    /// What the pixels of `region` may read, before the border applies.
    #[inline]
    pub fn footprint(&self, region: Rect, program: &Program) -> Rect {
        let mut footprint = self.first.footprint(region, program);
        let further = program.taps[self.weights].count as i64 - 1;
        match self.axis {
            Axis::X => footprint.x.end += further,
            Axis::Y => footprint.y.end += further,
        }
        footprint
    }
}

impl Instr {
    /// What the pixels of `region` read, before the border applies. A gather has no known footprint.
    #[inline]
    pub fn footprint(&self, region: Rect, program: &Program) -> Option<Rect> {
        match self {
            Self::Read(read) => Some(read.footprint(region, program)),
            Self::Taps(taps) => Some(taps.footprint(region, program)),
            _ => None,
        }
    }
}
