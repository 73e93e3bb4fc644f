use pixgraph_ir::{Border, Element, Extent, Index, Rect, Span};

use super::*;
use crate::Home;

struct AtMost(usize);

impl CostModel for AtMost {
    fn admits(
        &self,
        _: &Program,
        group: &[PlaneId],
        _: PlaneId,
        _: bool,
        _: &crate::Guards,
    ) -> bool {
        group.len() < self.0
    }
}

const SIZE: Extent = Extent::new(256, 100);

fn plan(program: Program, fusion: Fusion) -> Plan {
    let cost_model = &AtMost(100);
    schedule(program, &Target { cost_model, fusion })
}

fn with_input() -> (Program, PlaneId) {
    let mut program = Program::new(1);
    program.begin_node("input");
    let plane = program.add_input(SIZE, Element::U8, 1)[0];
    (program, plane)
}

fn dilate(program: &mut Program, plane: PlaneId) -> PlaneId {
    program.begin_node(&format!("node{}", program.nodes.len()));
    program.stage(SIZE, |e| {
        let at = |dx, dy| e.read_near(plane, dx, dy, Border::Replicate);
        e.read(plane).max(at(-1, 0)).max(at(0, 1))
    })
}

fn chain(nodes: usize) -> Program {
    let (mut program, input) = with_input();
    let last = (0..nodes).fold(input, |plane, _| dilate(&mut program, plane));
    program.add_output(&[last]);
    program
}

#[test]
fn a_chain_fuses_into_one_group_with_no_scratch() {
    let plan = plan(chain(20), Fusion::AcrossNodes);
    assert_eq!((plan.steps().len(), plan.scratch_bytes()), (1, 0));
    assert_eq!(plan.border_fills().len(), 20);
    assert!(plan.border_fills().iter().all(|fill| fill.fused));
}

#[test]
fn an_unfused_chain_runs_its_fills_alone_and_reuses_its_buffers() {
    let plan = plan(chain(20), Fusion::WithinNodes);
    assert_eq!(plan.steps().len(), 40);
    assert_eq!(plan.node_names(&plan.steps()[0]), ["border of input"]);
    assert!(plan.border_fills().iter().all(|fill| !fill.fused));
    assert!(plan.scratch_bytes() <= 3 * SIZE.area());
    assert!(plan.scratch_bytes_unshared() >= 39 * SIZE.area());
}

#[test]
fn equal_stages_merge_and_dead_ones_go() {
    let (mut program, input) = with_input();
    let [first, second] = [(); 2].map(|()| dilate(&mut program, input));
    let dead = dilate(&mut program, first);
    program.add_output(&[first, second]);
    let plan = plan(program, Fusion::AcrossNodes);
    assert_eq!(
        [first, second, dead].map(|p| plan.home(p)),
        [Home::Fused, Home::Unused, Home::Unused]
    );
}

#[test]
fn a_crop_shrinks_what_comes_before_it() {
    let (mut program, input) = with_input();
    let wide = dilate(&mut program, input);
    let crop = program.stage(Extent::new(10, 5), |e| {
        e.read_at(wide, Index::near(20), Index::near(30), Border::Inside)
    });
    program.add_output(&[crop]);
    let (x, y) = (Span::new(19, 30), Span::new(30, 36));
    assert_eq!(
        plan(program, Fusion::AcrossNodes).needed(input),
        Rect { x, y }
    );
}

#[test]
fn what_a_gather_reads_is_stored() {
    let (mut program, input) = with_input();
    let table = dilate(&mut program, input);
    let looked_up = program.stage(SIZE, |e| e.look_up(table, e.read(table)));
    program.add_output(&[looked_up]);
    assert!(matches!(
        plan(program, Fusion::AcrossNodes).home(table),
        Home::Scratch(_)
    ));
}

#[test]
fn only_what_later_steps_read_is_stored() {
    let (mut program, input) = with_input();
    let shared = dilate(&mut program, input);
    let whole = dilate(&mut program, shared);
    program.add_output(&[whole]);
    let corner = program.stage(Extent::new(9, 4), |e| {
        e.read_near(shared, 20, 30, Border::Inside)
    });
    program.add_output(&[corner]);
    let plan = plan(program, Fusion::AcrossNodes);
    let (x, y) = (Span::new(20, 29), Span::new(30, 34));
    assert_eq!(plan.needed(shared), SIZE.rect());
    assert_eq!(plan.stored(shared), Rect { x, y }, "{plan}");
}
