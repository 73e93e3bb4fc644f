//! What an operator emits its stages through.

use std::ops::{Deref, DerefMut};

use pixgraph_ir::{
    Element, Emit, Extent, Id, Instr, MAX_SIDE, Plane, PlaneId, Program, Range, Scalar, Source,
    Table, TableId, Type, UniformId, Value,
};

use super::{Data, Image, Results, valid::Masks};
use crate::{Limits, Problem, limits::within};

/// The program so far, which it dereferences to, and the rules of this lowering.
pub(crate) struct Context {
    program: Program,
    pub limits: Limits,
    /// Whether there is no state from a run before.
    first_run: bool,
    /// Whether any node of the graph has an `Undefined` border.
    pub has_undefined: bool,
    /// The planes, tables and filters that there were when the current node began.
    before: [usize; 3],
    /// The bytes of the instructions and tables of the nodes before it.
    bytes: usize,
}

impl Deref for Context {
    type Target = Program;

    fn deref(&self) -> &Program {
        &self.program
    }
}

impl DerefMut for Context {
    fn deref_mut(&mut self) -> &mut Program {
        &mut self.program
    }
}

impl Context {
    pub(super) fn new(limits: Limits, first_run: bool, has_undefined: bool) -> Self {
        Self {
            program: Program::new(1),
            limits,
            first_run,
            has_undefined,
            before: [0; 3],
            bytes: 0,
        }
    }

    pub(super) fn begin(&mut self, name: &str) {
        self.count_bytes();
        self.begin_node(name);
    }

    /// Applies what holds for every operator.
    pub(super) fn end(&mut self, mut results: Results) -> Result<Results, Problem> {
        if self.has_undefined {
            // Each instruction may need a mask of its columns and rows, and each plane keeps one.
            let planes = self.program.planes.values()[self.before[0]..].iter();
            let sides = |plane: &Plane| plane.extent.width + plane.extent.height;
            let masks =
                |plane: &Plane| plane.body().map_or(0, |body| body.instrs.len()) * sides(plane);
            let passing: usize = planes.clone().map(masks).sum();
            self.reserve(passing / 4)?;
            // Those that do not last count in part, so that the limit also bounds the time they take.
            self.bytes += planes.map(sides).sum::<usize>() + passing / 2;
        }
        if let Data::Image(image) = &mut results.main {
            let fits =
                |plane: &Plane| (plane.extent, plane.element) == (image.extent, image.element);
            debug_assert!(
                image.planes.iter().all(|&plane| fits(&self.planes[plane])),
                "an image is as its planes"
            );
            image.planes = self.zero_undefined(&image.planes);
            for (_, port) in results.ports.iter_mut().filter(|(name, _)| name == "image") {
                *port = Data::Image(image.clone());
            }
        }
        self.count_bytes();
        self.reserve(0).map(|()| results)
    }

    pub(super) fn finish(self) -> Program {
        self.program
    }

    fn count_bytes(&mut self) {
        let [planes, tables, taps] = self.before;
        let bodies = self.planes.values()[planes..]
            .iter()
            .filter_map(|plane| plane.body());
        let instrs: usize = bodies.map(|body| body.instrs.len() + 1).sum();
        let numbers = (self.tables.values()[tables..]
            .iter()
            .map(|table| table.values.len()))
        .chain(
            self.taps.values()[taps..]
                .iter()
                .map(|taps| taps.weights.len()),
        );
        self.bytes += instrs * size_of::<(Instr, Type)>() + 4 * numbers.sum::<usize>();
        self.before = [self.planes.len(), self.tables.len(), self.taps.len()];
    }

    pub(super) fn is_over_budget(&self) -> bool {
        self.bytes > self.limits.program_bytes
    }

    /// Call this before making tables of so many numbers.
    pub fn reserve(&self, numbers: usize) -> Result<(), Problem> {
        let bytes = self.bytes.saturating_add(numbers.saturating_mul(4));
        let limit = ("program_bytes", self.limits.program_bytes);
        within(
            "the size of the graph's instructions and tables",
            bytes,
            limit,
        )
    }

    /// The size of a result, if it is within the limits.
    pub fn extent(&self, width: usize, height: usize) -> Result<Extent, Problem> {
        if width.max(height) > MAX_SIDE {
            return Err(Problem::wrong_size(format_args!(
                "the image would be {width}x{height}, but no side can be above {MAX_SIDE}"
            )));
        }
        let pixels = width.saturating_mul(height);
        within(
            "the number of pixels",
            pixels,
            ("pixels", self.limits.pixels),
        )?;
        Ok(Extent::new(width, height))
    }

    /// What the run before left in the state that is added next. A first run has none.
    pub fn state(&mut self, extent: Extent, element: Element) -> Option<PlaneId> {
        let source = Source::State(self.next_state());
        (!self.first_run).then(|| self.add_plane(extent, element, source))
    }

    /// These planes, with 0 wherever the current node needed a value past an `Undefined` border.
    ///
    /// It is applied to the main image of every node. An operator calls it only on a plane that it
    /// hands to a collective.
    pub fn zero_undefined(&mut self, planes: &[PlaneId]) -> Vec<PlaneId> {
        if !self.has_undefined {
            return planes.to_vec();
        }
        let masks = Masks::from_plane(self, PlaneId::from_index(self.before[0]));
        planes
            .iter()
            .map(|&plane| masks.apply(plane, self))
            .collect()
    }

    /// An image of the same size, from one stage for each channel.
    pub fn map(
        &mut self,
        image: &Image,
        element: Element,
        define: impl for<'e> Fn(&'e Emit, PlaneId) -> Value<'e>,
    ) -> Image {
        self.map_to(image, image.extent, element, define)
    }

    /// An image of another size, from one stage for each channel.
    pub fn map_to(
        &mut self,
        image: &Image,
        extent: Extent,
        element: Element,
        define: impl for<'e> Fn(&'e Emit, PlaneId) -> Value<'e>,
    ) -> Image {
        let stage = |&plane: &PlaneId| self.stage_as(extent, element, |e| define(e, plane));
        Image {
            planes: image.planes.iter().map(stage).collect(),
            extent,
            element,
        }
    }

    /// Combines the pixels of the fields `a` and `b`, which must have one type and shape.
    pub fn zip(
        &mut self,
        [a, b]: [&Image; 2],
        element: Element,
        define: impl for<'e> Fn(&'e Emit, Value<'e>, Value<'e>) -> Value<'e>,
    ) -> Result<Image, Problem> {
        a.require_like(b, ["a", "b"])?;
        let stage = |(&p, &q): (&PlaneId, &PlaneId)| {
            self.stage_as(a.extent, element, |e| define(e, e.read(p), e.read(q)))
        };
        let planes = a.planes.iter().zip(&b.planes).map(stage).collect();
        Ok(Image {
            planes,
            extent: a.extent,
            element,
        })
    }

    /// A run-time F32.
    pub fn float(&mut self, value: f64) -> UniformId {
        self.float_uniform(value as f32)
    }

    /// A run-time value of `element`: the nearest to `value`.
    pub fn sample(&mut self, value: f64, element: Element) -> UniformId {
        match Scalar::nearest(value, element) {
            Scalar::Int(value) => self.int_uniform(value, Range::of(element)),
            Scalar::Float(value) => self.float_uniform(value),
        }
    }

    /// A table for `Emit::along`, with 255 where `keep` holds and 0 elsewhere.
    pub fn mask(&mut self, len: usize, keep: impl Fn(usize) -> bool) -> TableId {
        let values = (0..len).map(|at| if keep(at) { 255 } else { 0 });
        self.tables
            .push(Table::ints(values.collect(), Range::of(Element::U8)))
    }
}
