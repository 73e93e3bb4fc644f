//! Adds stages to a program, from closures that say how to compute one element.

use std::mem;

use crate::{Body, Element, Emit, Extent, Plane, PlaneId, Program, Source, Value, ValueId};

impl Program {
    fn build(&mut self, define: impl for<'e> FnOnce(&'e Emit) -> Value<'e>) -> Body {
        let emit = Emit::new(mem::take(self));
        let result = define(&emit).id;
        let (program, body) = emit.finish(&mut [result]);
        *self = program;
        body
    }

    /// One body for several values, and where each lies in it.
    pub fn build_several(
        &mut self,
        define: impl for<'e> FnOnce(&'e Emit) -> Vec<Value<'e>>,
    ) -> (Body, Vec<ValueId>) {
        let emit = Emit::new(mem::take(self));
        let mut results = Vec::from_iter(define(&emit).iter().map(|value| value.id));
        let (program, body) = emit.finish(&mut results);
        *self = program;
        (body, results)
    }

    /// Adds a stage that is stored in the narrowest type that holds its values.
    pub fn stage(
        &mut self,
        extent: Extent,
        define: impl for<'e> FnOnce(&'e Emit) -> Value<'e>,
    ) -> PlaneId {
        let body = self.build(define);
        let element = body.types[body.result()].narrowest();
        self.add_plane(extent, element, Source::Stage(body))
    }

    /// Adds a stage whose result is [converted](Value::convert) to `element`.
    pub fn stage_as(
        &mut self,
        extent: Extent,
        element: Element,
        define: impl for<'e> FnOnce(&'e Emit) -> Value<'e>,
    ) -> PlaneId {
        let body = self.build(|e| define(e).convert(element));
        self.add_plane(extent, element, Source::Stage(body))
    }

    /// [`Program::stage_as`] for each of `sources`, which `define` may use only to read it.
    ///
    /// Lowering runs for every new size, so sources of one type share the work of building a body.
    pub fn stage_for_each(
        &mut self,
        sources: &[PlaneId],
        extent: Extent,
        element: Element,
        define: impl for<'e> Fn(&'e Emit, PlaneId) -> Value<'e>,
    ) -> Vec<PlaneId> {
        let mut stages = Vec::with_capacity(sources.len());
        while let [first, ref rest @ ..] = sources[stages.len()..] {
            let kind = |plane: PlaneId| (self.planes[plane].element, self.planes[plane].ty);
            let alike = rest
                .iter()
                .take_while(|&&other| kind(other) == kind(first))
                .count();
            if alike == 0 {
                stages.push(self.stage_as(extent, element, |e| define(e, first)));
                continue;
            }
            // The body reads a stand-in, since `define` may also read `first` for another reason.
            let stand_in = self.planes.push(Plane {
                source: Source::Stage(Body::default()),
                ..self.planes[first]
            });
            let model = self.build(|e| define(e, stand_in).convert(element));
            self.planes.pop();
            let bodies = std::iter::repeat_n(model, 1 + alike);
            for (mut body, &source) in bodies.zip(&sources[stages.len()..]) {
                body.rename_sources(|plane| if plane == stand_in { source } else { plane });
                stages.push(self.add_plane(extent, element, Source::Stage(body)));
            }
        }
        stages
    }
}
