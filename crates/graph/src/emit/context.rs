//! What an operator emits its stages through.

use std::ops::{Deref, DerefMut};

use pixgraph_ir::{
    Axis, BatchAxis, Collective, Column, Element, Emit, Extent, Id, List, ListId, MAX_SIDE, Plane,
    PlaneId, Program, Range, Scalar, Source, Table, TableId, Type, UniformId, Value,
};

use super::{Data, Image, Masks, Motion, Results, Way, budget::Budget};
use crate::{DrawKey, Drawer, Generator, Limits, ParamValue, Problem, limits::within};

/// The program so far, which it dereferences to, and the rules of this lowering.
pub(crate) struct Context {
    program: Program,
    pub limits: Limits,
    /// Whether there is no state from a run before.
    first_run: bool,
    key: DrawKey,
    /// See [`Lowered::draws`](crate::Lowered::draws).
    pub draws: Vec<(String, ParamValue)>,
    /// Whether any node of the graph has an `Undefined` border.
    pub has_undefined: bool,
    /// The number of planes that there were when the current node began.
    first_plane: usize,
    budget: Budget,
    /// Whether any node has left the batch axis of the inputs.
    pub has_other_axes: bool,
    /// How the current node moves pixels.
    motions: Vec<Motion>,
    /// The states of the current node that keep a result which may not be lowered yet.
    pub feedback: Vec<Feedback>,
}

/// States that keep a result which may come later in the graph.
pub(crate) struct Feedback {
    /// The name of that result.
    pub name: String,
    /// The result must have the type and the shape of this.
    pub like: Data,
    /// The position of its first state among those of planes, or of lists.
    pub first_state: usize,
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
    /// Past so many `costly_weights`, stand-ins take their place: see [`Context::wants_costly_weights`].
    pub fn new(
        limits: Limits,
        first_run: bool,
        key: DrawKey,
        has_undefined: bool,
        costly_weights: usize,
    ) -> Self {
        Self {
            program: Program::new(1),
            limits,
            first_run,
            key,
            draws: Vec::new(),
            has_undefined,
            first_plane: 0,
            budget: Budget::new(limits.program_bytes, costly_weights),
            has_other_axes: false,
            motions: Vec::new(),
            feedback: Vec::new(),
        }
    }

    /// Starts an input or a node, whose stages lie on this axis.
    pub fn begin(&mut self, name: &str, axis: BatchAxis) {
        self.batch_axis = axis;
        self.motions.clear();
        self.budget.count(&self.program);
        self.first_plane = self.planes.len();
        self.begin_node(name);
    }

    /// Ends a node: puts its channels on one batch axis, zeroes its undefined pixels, and checks the budget.
    pub fn end(&mut self, mut results: Results) -> Result<Results, Problem> {
        if let Data::Image(image) = &mut results.main {
            let fits =
                |plane: &Plane| (plane.extent, plane.element) == (image.extent, image.element);
            debug_assert!(
                image.planes.iter().all(|&plane| fits(&self.planes[plane])),
                "an image is as its planes"
            );
            if self.has_other_axes {
                let axes = image
                    .planes
                    .iter()
                    .map(|&plane| self.planes[plane].batch_axis);
                let axis = axes
                    .reduce(|a, b| self.finer_axis(a, b).unwrap_or(a))
                    .unwrap_or_default();
                image
                    .planes
                    .iter_mut()
                    .for_each(|plane| *plane = self.on_axis(*plane, axis));
            }
            image.planes = self.zero_undefined(self.first_plane, &image.planes)?;
            for (_, port) in results.ports.iter_mut().filter(|(name, _)| name == "image") {
                *port = Data::Image(image.clone());
            }
        }
        results.motions = std::mem::take(&mut self.motions);
        self.budget.count(&self.program);
        self.reserve(0).map(|()| results)
    }

    /// Puts the stages that follow on another batch axis than that of the node's inputs.
    pub fn move_to_axis(&mut self, axis: BatchAxis) {
        (self.batch_axis, self.has_other_axes) = (axis, true);
    }

    /// Whether a list can read these planes: none may have several pictures for one picture of the list.
    pub fn serve_list(&self, planes: &[PlaneId], list: ListId) -> bool {
        let axis = self.lists[list].batch_axis;
        planes
            .iter()
            .all(|&plane| self.finer_axis(axis, self.planes[plane].batch_axis) == Some(axis))
    }

    /// Tells `Follow` how the current node moves the pixels of an image of one size to another.
    pub fn note_motion(&mut self, from: Extent, to: Extent, way: Way) {
        self.motions.push(Motion { from, to, way });
    }

    fn node_name(&self) -> &str {
        self.nodes.values().last().expect("a node has begun")
    }

    /// The random numbers of the current node, from their start.
    pub fn generator(&self) -> Generator {
        Generator::new(self.key, Drawer::Node(self.node_name()))
    }

    /// Keeps something that the current node has drawn, for a caller who asks.
    pub fn note_draw(&mut self, what: &str, value: impl Into<ParamValue>) {
        self.draws
            .push(([self.node_name(), what].join("."), value.into()));
    }

    pub fn finish(self) -> Program {
        self.program
    }

    /// Whether some weights are not the real ones, so that the program is good only for a check.
    pub fn has_stand_ins(&self) -> bool {
        self.budget.has_stand_ins()
    }

    /// Call this before making tables of so many numbers.
    pub fn reserve(&self, numbers: usize) -> Result<(), Problem> {
        self.budget
            .require_room(&self.program, numbers.saturating_mul(4))
    }

    /// Whether `count` weights that are slow to compute, as Lanczos's are, should be the real ones.
    ///
    /// If not, this lowering only looks for errors, and any weights of the same number will do.
    pub fn wants_costly_weights(&self, count: usize) -> bool {
        self.budget.take_weights(count)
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

    /// Refuses a state for pictures that the next run does not have again.
    pub fn require_lasting_pictures(&self) -> Result<(), Problem> {
        match self.batch_axis.is_of_items() {
            true => Err(Problem::conflict(
                "crops cannot be remembered, since each frame has other items; remember the frame, or the list",
            )),
            false => Ok(()),
        }
    }

    /// What the run before left in the state that is added next. A first run has none.
    pub fn state(&mut self, extent: Extent, element: Element) -> Option<PlaneId> {
        let source = Source::State(self.next_state());
        (!self.first_run).then(|| self.add_plane(extent, element, source))
    }

    /// Keeps a list for the next run, and gives the one that the run before kept. A first run gets the list itself.
    pub fn list_state(&mut self, list: ListId) -> ListId {
        let (columns, source) = (
            self.lists[list].columns,
            Collective::Previous(self.list_states.len()),
        );
        self.list_states.push(list);
        if self.first_run {
            list
        } else {
            self.add_list(columns, source)
        }
    }

    /// These planes, with 0 wherever the planes from `first` on needed a value past an `Undefined` border.
    ///
    /// It is applied to the main image of every node. An operator calls it only on a plane that it
    /// hands to a collective.
    pub fn zero_undefined(
        &mut self,
        first: usize,
        planes: &[PlaneId],
    ) -> Result<Vec<PlaneId>, Problem> {
        if !self.has_undefined {
            return Ok(planes.to_vec());
        }
        self.budget.charge_masks(&self.program, first)?;
        let masks = Masks::from_plane(self, PlaneId::from_index(first));
        // A plane whose valid pixels are unknown comes from a gather, which zeroes its own.
        let zeroed = |&plane: &PlaneId| match masks.part_of(plane) {
            Some(valid) => self.zero_outside(plane, valid),
            None => plane,
        };
        Ok(planes.iter().map(zeroed).collect())
    }

    /// `plane`, with 0 wherever its column or its row is not `valid`.
    fn zero_outside(&mut self, plane: PlaneId, valid: &[Vec<bool>; 2]) -> PlaneId {
        let [x, y] = [0, 1].map(|axis| self.mask(valid[axis].len(), |at| valid[axis][at]));
        let (extent, element) = (self.planes[plane].extent, self.planes[plane].element);
        self.stage_as(extent, element, |e| {
            let (value, valid) = (e.read(plane), e.along(Axis::X, x) & e.along(Axis::Y, y));
            let zero = if value.ty() == Type::Float {
                Scalar::Float(0.0)
            } else {
                Scalar::Int(0)
            };
            valid.greater(0).select(value, zero)
        })
    }

    /// A plane that a collective computes.
    pub fn collective(
        &mut self,
        extent: Extent,
        element: Element,
        collective: Collective,
    ) -> PlaneId {
        self.add_plane(extent, element, Source::Collective(collective))
    }

    /// A list of one picture whose items are known before the run.
    pub fn literal_list<const N: usize>(
        &mut self,
        columns: &'static [Column],
        items: impl IntoIterator<Item = [f64; N]>,
    ) -> ListId {
        let mut list = List::default();
        list.reset(columns);
        list.start_picture();
        items.into_iter().for_each(|item| list.push(&item));
        self.add_list(columns, Collective::Literal(list))
    }

    /// The image whose one channel is this plane.
    pub fn image_of(&self, plane: PlaneId) -> Image {
        Image {
            planes: vec![plane],
            extent: self.planes[plane].extent,
            element: self.planes[plane].element,
        }
    }

    /// `image` in another type, rounded and saturated. If it has that type already, no stage is added.
    pub fn convert(&mut self, image: Image, element: Element) -> Image {
        match image.element == element {
            true => image,
            false => self.map(&image, element, |e, plane| e.read(plane)),
        }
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

    /// [`Context::map`], where `define` is also given the channel.
    pub fn map_by_channel(
        &mut self,
        image: &Image,
        element: Element,
        define: impl for<'e> Fn(&'e Emit, usize, PlaneId) -> Value<'e>,
    ) -> Image {
        let extent = image.extent;
        let stage =
            |(channel, &plane)| self.stage_as(extent, element, |e| define(e, channel, plane));
        Image {
            planes: image.planes.iter().enumerate().map(stage).collect(),
            extent,
            element,
        }
    }

    /// An image of another size, from one stage for each channel.
    pub fn map_to(
        &mut self,
        image: &Image,
        extent: Extent,
        element: Element,
        define: impl for<'e> Fn(&'e Emit, PlaneId) -> Value<'e>,
    ) -> Image {
        Image {
            planes: self.stage_for_each(&image.planes, extent, element, define),
            extent,
            element,
        }
    }

    /// Combines the pixels of the fields `a` and `b`, which must have one type and shape, unless one is a value.
    pub fn zip(
        &mut self,
        both: [&Image; 2],
        element: Element,
        define: impl for<'e> Fn(&'e Emit, Value<'e>, Value<'e>) -> Value<'e>,
    ) -> Result<Image, Problem> {
        self.zip_by_channel(both, ["a", "b"], element, |e, _, a, b| define(e, a, b))
    }

    /// [`Context::zip`] for the fields of these `names`, where `define` is also given the channel.
    pub fn zip_by_channel(
        &mut self,
        [a, b]: [&Image; 2],
        names: [&str; 2],
        element: Element,
        define: impl for<'e> Fn(&'e Emit, usize, Value<'e>, Value<'e>) -> Value<'e>,
    ) -> Result<Image, Problem> {
        let first = a.spread(b.extent, b.planes.len());
        let second = b.spread(a.extent, a.planes.len());
        first.require_like(&second, names)?;
        Ok(self.map_by_channel(&first, element, |e, channel, plane| {
            let p = a.read_over(first.extent, e, plane);
            let q = b.read_over(first.extent, e, second.planes[channel]);
            define(e, channel, p, q)
        }))
    }

    /// Has the states that were just added keep the result of this name, once the whole graph is lowered.
    pub fn feed_back(&mut self, name: String, like: Data) {
        let first_state = match &like {
            Data::Image(image) => self.states.len() - image.planes.len(),
            _ => self.list_states.len() - 1,
        };
        self.feedback.push(Feedback {
            name,
            like,
            first_state,
        });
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
