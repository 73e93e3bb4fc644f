//! Launches that are cut into slices, so that they can be interrupted.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use pixgraph_gpu::{Gpu, Style};
use pixgraph_ir::{Border, Budget, Element, Extent, Program, Stop, Tensor};
use pixgraph_scheduler::{Carried, DeviceError, Job};

use crate::harness::{expected, fused, inputs, open, options};

#[test]
fn slices_give_the_bytes_of_one_launch_and_an_interrupt_ends_them() {
    let Some(real) = open(options(None)) else {
        return;
    };
    // The first slice goes by the number of compute units.
    let mut info = real.info().clone();
    info.compute_units = 1;
    let device = Gpu::open(info, options(Some(Style::Compact))).unwrap();
    for (extent, batch) in [(Extent::new(301, 299), 3), (Extent::new(31, 9), 1001)] {
        let mut program = Program::new(batch);
        let input = program.add_input(extent, Element::U8, 1)[0];
        let sum = program.stage(extent, |e| {
            e.read(input) + e.read_near(input, 1, -1, Border::Reflect)
        });
        program.add_output(&[sum]);
        let (executable, inputs) = (fused(&*device, &program), inputs(&program, 0));
        let run = |most_checks: usize| {
            let checks = AtomicUsize::new(0);
            let interrupt = Arc::new(move || checks.fetch_add(1, Relaxed) >= most_checks);
            let (mut tensors, mut carried) =
                (executable.plan().new_outputs().unwrap(), Carried::default());
            let (views, mut outputs) = ([inputs[0].view()], [Tensor::view_mut(&mut tensors[0])]);
            let job = Job::new(&views, &mut outputs, &mut [], &mut carried);
            let budget = Budget::new(u64::MAX, 0, Some(interrupt));
            executable.run(Job { budget, ..job }).map(|()| tensors)
        };
        // One check is for the upload, and one for the first slice.
        assert_eq!(run(2), Err(DeviceError::Stopped(Stop::Interrupted)));
        assert!(run(usize::MAX) == Ok(expected(&program, &inputs)));
    }
}
