//! A lowered graph: planes, and the data that they need.

use crate::{
    BatchAxis, Body, Collective, Column, Element, Extent, Id, IdVec, ListId, MAX_INTERLEAVED,
    NodeId, Numbers, PlaneId, Range, Scalar, StateId, Table, TableId, TapTable, TapsId, Type,
    UniformId,
};

/// A graph at one set of input sizes and parameters.
///
/// Extents, uniforms and tables are run-time data. The rest is its [`Structure`](crate::Structure).
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The number of pictures in every input.
    pub batch: usize,
    /// The batch axis of the stages that are added next.
    pub batch_axis: BatchAxis,
    /// The names of the nodes. They are a user's text, and never go into generated code.
    pub nodes: IdVec<NodeId, String>,
    /// The tensors that a run is given.
    pub inputs: Vec<Input>,
    /// Every plane. Each reads only earlier ones, and lists made of earlier ones.
    pub planes: IdVec<PlaneId, Plane>,
    /// Every list. Each reads only earlier ones.
    pub lists: IdVec<ListId, ListDef>,
    /// Scalars that are given at run time.
    pub uniforms: IdVec<UniformId, Uniform>,
    /// Those of them that are the constants of borders.
    pub(crate) fills: Vec<UniformId>,
    /// Indices, weights and look-up tables.
    pub tables: IdVec<TableId, Table>,
    /// Resampling filters.
    pub taps: IdVec<TapsId, TapTable>,
    /// Planes that are carried from one run to the next.
    pub states: IdVec<StateId, State>,
    /// Lists that are carried from one run to the next.
    pub list_states: Vec<ListId>,
    /// The tensors that a run writes. Those with a picture for each item of a list come last.
    pub outputs: Vec<Output>,
    /// The lists that a run returns.
    pub list_outputs: Vec<ListId>,
}

/// A tensor that a run is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    /// Its size.
    pub extent: Extent,
    /// Its element type.
    pub element: Element,
    /// The number of its planes.
    pub channels: usize,
    /// Whether kernels read each channel by itself. See [`Shape::has_channels_apart`](crate::Shape::has_channels_apart).
    pub is_apart: bool,
}

impl Input {
    /// The number of channels that kernels see in one pixel.
    pub fn interleaved(&self) -> usize {
        if self.is_apart { 1 } else { self.channels }
    }
}

/// A tensor that a run writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// A stage for each channel, all of one size and type. Nothing else reads or stores them.
    pub planes: Vec<PlaneId>,
    /// Whether channels are stored one after another, and not interleaved.
    pub planar: bool,
}

impl Output {
    /// Whether kernels write each channel by itself. If it is not planar, a copy then interleaves them.
    pub fn is_apart(&self) -> bool {
        self.planar || self.planes.len() > MAX_INTERLEAVED
    }
}

/// A plane that the next run reads as [`Source::State`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// The stage that holds the value for the next run. Nothing else reads or stores it.
    pub next: PlaneId,
}

/// A scalar that is given at run time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Uniform {
    /// Its value in this program.
    pub value: Scalar,
    /// Its type. It shapes the kernel, so its range is declared, and not taken from the value.
    pub ty: Type,
}

/// One channel of an image, for each picture of its batch axis.
#[derive(Clone, Debug)]
pub struct Plane {
    /// Its size.
    pub extent: Extent,
    /// The type that it is stored as.
    pub element: Element,
    /// The values that it can hold, which may be fewer than `element` can.
    pub ty: Type,
    /// Where its values come from.
    pub source: Source,
    /// What its pictures are.
    pub batch_axis: BatchAxis,
    /// The node that it is part of.
    pub node: NodeId,
    /// Whether it lies between nodes that items may skip or choose among. A seam is always stored, since fusing across
    /// it would need a kernel for each combination of those nodes.
    pub is_seam: bool,
}

impl Plane {
    /// Its body, if it is a stage.
    pub fn body(&self) -> Option<&Body> {
        match &self.source {
            Source::Stage(body) => Some(body),
            _ => None,
        }
    }
}

/// Where the values of a plane come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// A channel of an input.
    Input {
        /// The position in [`Program::inputs`].
        input: usize,
        /// The channel.
        channel: usize,
    },
    /// A table, as one row that every picture of the batch shares.
    Table(TableId),
    /// What the run before left behind.
    State(StateId),
    /// Computed element by element.
    Stage(Body),
    /// Computed as a whole.
    Collective(Collective),
}

/// A list, and how it is made.
#[derive(Clone, Debug)]
pub struct ListDef {
    /// The fields of its items.
    pub columns: &'static [Column],
    /// What makes it.
    pub source: Collective,
    /// What its pictures are.
    pub batch_axis: BatchAxis,
    /// The node that it is part of.
    pub node: NodeId,
    /// The number of planes that were defined before it: its place among them.
    pub planes_before: usize,
}

impl Program {
    /// An empty program over batches of this size.
    pub fn new(batch: usize) -> Self {
        Self {
            batch,
            // Most graphs fit, which spares the steps of growing.
            planes: IdVec::with_capacity(32),
            uniforms: IdVec::with_capacity(16),
            ..Self::default()
        }
    }

    /// Begins a node. What is added from here on is part of it.
    pub fn begin_node(&mut self, name: &str) -> NodeId {
        self.nodes.push(name.to_owned())
    }

    fn current_node(&mut self) -> NodeId {
        let last = self.nodes.ids().next_back();
        last.unwrap_or_else(|| self.begin_node("main"))
    }

    /// Adds a plane that can hold any value of `element`.
    pub fn add_plane(&mut self, extent: Extent, element: Element, mut source: Source) -> PlaneId {
        let batch_axis = match &mut source {
            Source::Input { .. } => BatchAxis::Given,
            Source::Table(_) => BatchAxis::Joined,
            Source::State(_) | Source::Stage(_) => self.batch_axis,
            Source::Collective(collective) => self.align(collective),
        };
        let ty = match &source {
            Source::Stage(body) => body.types[body.result()],
            _ => Type::of(element),
        };
        let node = self.current_node();
        self.planes.push(Plane {
            extent,
            element,
            ty,
            source,
            batch_axis,
            node,
            is_seam: false,
        })
    }

    /// The axis of a collective's result. It copies to that axis each plane that lies on another, since a collective
    /// cannot look for a picture's owner.
    fn align(&mut self, collective: &mut Collective) -> BatchAxis {
        match *collective {
            Collective::Project(..) => return BatchAxis::Joined,
            Collective::Fields(list) | Collective::FrameNumber(list) => {
                return self.axis_of_items(list);
            }
            _ => {}
        }
        let of_planes = collective
            .planes()
            .iter()
            .map(|&plane| self.planes[plane].batch_axis);
        let of_lists = collective
            .lists()
            .into_iter()
            .map(|list| self.lists[list].batch_axis);
        let finer = |a, b| {
            self.finer_axis(a, b)
                .expect("a node's sources lie on related axes")
        };
        let axis = of_planes
            .chain(of_lists)
            .reduce(finer)
            .unwrap_or(self.batch_axis);
        for plane in collective.planes_mut() {
            *plane = self.on_axis(*plane, axis);
        }
        axis
    }

    /// A plane as the pictures of an axis at or below its own see it.
    pub fn on_axis(&mut self, plane: PlaneId, axis: BatchAxis) -> PlaneId {
        if self.planes[plane].batch_axis == axis {
            return plane;
        }
        let (copy, node) = (self.copy(plane), self.current_node());
        (self.planes[copy].batch_axis, self.planes[copy].node) = (axis, node);
        copy
    }

    /// Adds an input that is not planar, and returns its channels.
    pub fn add_input(&mut self, extent: Extent, element: Element, channels: usize) -> Vec<PlaneId> {
        let is_apart = channels > MAX_INTERLEAVED;
        self.add_input_like(Input {
            extent,
            element,
            channels,
            is_apart,
        })
    }

    /// Adds any input, and returns its channels.
    pub fn add_input_like(&mut self, definition: Input) -> Vec<PlaneId> {
        let Input {
            extent,
            element,
            channels,
            ..
        } = definition;
        let input = self.inputs.len();
        self.inputs.push(definition);
        (0..channels)
            .map(|channel| self.add_plane(extent, element, Source::Input { input, channel }))
            .collect()
    }

    /// Adds a list.
    pub fn add_list(&mut self, columns: &'static [Column], mut source: Collective) -> ListId {
        let batch_axis = self.align(&mut source);
        let (node, planes_before) = (self.current_node(), self.planes.len());
        self.lists.push(ListDef {
            columns,
            source,
            batch_axis,
            node,
            planes_before,
        })
    }

    /// Adds a run-time integer that lies in `range` whatever the sizes and parameters are.
    pub fn int_uniform(&mut self, value: i128, range: Range) -> UniformId {
        assert!(range.contains(Range::point(value)), "{value} in {range}");
        let (value, ty) = (Scalar::Int(value), Type::Int(range));
        self.uniforms.push(Uniform { value, ty })
    }

    /// Adds a run-time float.
    pub fn float_uniform(&mut self, value: f32) -> UniformId {
        let (value, ty) = (Scalar::Float(value), Type::Float);
        self.uniforms.push(Uniform { value, ty })
    }

    /// The uniform for a constant border of a plane. Reads with one value share it, and so can be merged.
    pub(crate) fn fill_uniform(&mut self, plane: PlaneId, value: Scalar) -> UniformId {
        // Looking further back would take quadratic time.
        const MOST_COMPARED: usize = 16;
        let Plane { element, ty, .. } = self.planes[plane];
        let holds_value = |ty: Type| ty.union(Type::of_scalar(value)) == ty;
        let ty = Some(ty).filter(|&ty| holds_value(ty));
        let ty = ty.unwrap_or(Type::of(element));
        assert!(holds_value(ty), "a border has its plane's element type");
        let mut recent = self.fills.iter().rev().take(MOST_COMPARED).copied();
        let known = recent.find(|&id| self.uniforms[id] == Uniform { value, ty });
        known.unwrap_or_else(|| {
            let id = self.uniforms.push(Uniform { value, ty });
            self.fills.push(id);
            id
        })
    }

    /// A copy whose tables and filters are empty.
    pub(crate) fn without_tables(&self) -> Self {
        let empty = |numbers: &Numbers| match numbers {
            Numbers::Ints(_) => Numbers::Ints(Vec::new()),
            Numbers::Floats(_) => Numbers::Floats(Vec::new()),
        };
        Self {
            tables: self.tables.map(|table| Table {
                values: empty(&table.values),
                ..*table
            }),
            taps: self.taps.map(|taps| TapTable {
                weights: empty(&taps.weights),
                ..*taps
            }),
            batch: self.batch,
            batch_axis: self.batch_axis,
            list_states: self.list_states.clone(),
            nodes: self.nodes.clone(),
            inputs: self.inputs.clone(),
            planes: self.planes.clone(),
            lists: self.lists.clone(),
            uniforms: self.uniforms.clone(),
            fills: self.fills.clone(),
            states: self.states.clone(),
            outputs: self.outputs.clone(),
            list_outputs: self.list_outputs.clone(),
        }
    }

    /// Adds a stage that repeats a plane, as part of that plane's node.
    pub fn copy(&mut self, plane: PlaneId) -> PlaneId {
        let body = Body::copy_of(plane, self.planes[plane].ty);
        let Plane {
            extent,
            element,
            node,
            batch_axis,
            ..
        } = self.planes[plane];
        let copy = self.add_plane(extent, element, Source::Stage(body));
        (self.planes[copy].batch_axis, self.planes[copy].node) = (batch_axis, node);
        copy
    }

    /// Adds an interleaved output with these channels.
    pub fn add_output(&mut self, channels: &[PlaneId]) -> &mut Output {
        let planes = channels.iter().map(|&plane| self.copy(plane)).collect();
        let planar = false;
        self.outputs.push(Output { planes, planar });
        self.outputs.last_mut().expect("just pushed")
    }

    /// What the pictures of an output are.
    pub fn axis_of_output(&self, output: usize) -> BatchAxis {
        self.planes[self.outputs[output].planes[0]].batch_axis
    }

    /// How many outputs have a size that is known before the run.
    pub fn sized_outputs(&self) -> usize {
        (self.outputs)
            .partition_point(|output| !self.planes[output.planes[0]].batch_axis.is_of_items())
    }

    /// Whether a run leaves something for the next.
    pub fn has_state(&self) -> bool {
        !(self.states.is_empty() && self.list_states.is_empty())
    }

    /// The id that the next call of [`Program::add_state`] makes.
    pub fn next_state(&self) -> StateId {
        StateId::from_index(self.states.len())
    }

    /// Keeps a plane for the next run. A first run has no state to read, so it is a program of its
    /// own that writes the same states in the same order.
    pub fn add_state(&mut self, plane: PlaneId) -> StateId {
        let node = self.current_node();
        let next = self.copy(plane);
        self.planes[next].node = node;
        self.states.push(State { next })
    }

    /// Makes a state keep another plane, of the same size and type.
    pub fn replace_state(&mut self, state: StateId, plane: PlaneId) {
        let (node, next) = (self.planes[self.states[state].next].node, self.copy(plane));
        self.planes[next].node = node;
        self.states[state].next = next;
    }
}

impl Program {
    /// An axis, and then each above it.
    pub fn axes_from(&self, axis: BatchAxis) -> impl Iterator<Item = BatchAxis> + Clone {
        std::iter::successors(Some(axis), |axis| match *axis {
            BatchAxis::Joined => None,
            BatchAxis::Given => Some(BatchAxis::Joined),
            BatchAxis::Items(list) => Some(self.lists[list].batch_axis),
        })
    }

    /// Of two axes, the one whose pictures can read those of both.
    pub fn finer_axis(&self, a: BatchAxis, b: BatchAxis) -> Option<BatchAxis> {
        let reads = |&(reader, source): &(_, _)| self.axes_from(reader).any(|axis| axis == source);
        [(a, b), (b, a)]
            .into_iter()
            .find(reads)
            .map(|(reader, _)| reader)
    }

    /// The axis with a picture for each item of a list. Lists that differ only in their columns share it.
    pub fn axis_of_items(&self, mut list: ListId) -> BatchAxis {
        while let Collective::Compute(formulas) = &self.lists[list].source {
            list = formulas.list;
        }
        BatchAxis::Items(list)
    }

    /// The pictures that a plan counts on an axis. On one of items, its sizes are for each item.
    pub fn planned_pictures(&self, axis: BatchAxis) -> usize {
        match axis {
            BatchAxis::Given => self.batch,
            BatchAxis::Joined | BatchAxis::Items(_) => 1,
        }
    }
}
