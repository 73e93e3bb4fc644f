//! Every instruction on every type that it takes.

use pixgraph_gpu::Style;
use pixgraph_ir::{Border, Element, Emit, Extent, PlaneId, Program, Range, Scalar, Type, Value};
use pixgraph_scheduler::{Backend, Fusion};

use crate::harness::{assert_agrees, fused, open, options};

type Operation = for<'e> fn(Value<'e>, Value<'e>, Element) -> Value<'e>;

const ON_ALL: &[Operation] = &[
    |a, b, _| a.min(b),
    |a, b, _| a.max(b),
    |a, b, _| a.abs_diff(b),
    |a, b, element| a.add_saturated(b, element),
    |a, b, element| a.sub_saturated(b, element),
    |a, b, element| a.mul_saturated(b, element),
    |a, b, _| (a.greater(b) ^ !a.equal(b)).select(a, b),
    |a, b, _| (a.at_least(b) & (b.equal(b) | a.less(b))).select(a.to_float(), 0.0),
];
const ON_INTEGERS: &[Operation] = &[
    |a, b, _| a & b,
    // NVIDIA's assembler has lost one of these signs.
    |a, b, _| (-(a >> 2)).min(-(b >> 2)).min(-(a >> 3)).min(-(b >> 3)),
    |a, b, _| (a | b) ^ (b >> 3),
    |a, b, _| (a >> 34) * (b >> 34) - (a >> 8 >> 8 << 2),
    |a, b, _| ((a >> 2) + (b >> 2)).convert(Element::I8),
];
const ON_FLOATS: &[Operation] = &[
    |a, b, _| a / b,
    |a, _, _| a.sqrt(),
    |a, b, _| a * b + a,
    |a, b, _| a.fma(b, a),
    |a, b, _| -a.floor() - b,
    |a, _, _| a.convert(Element::F16),
];

fn add_outputs(program: &mut Program, planes: &[PlaneId]) {
    for &plane in planes {
        program.add_output(&[plane]);
    }
}

fn operations(element: Element, extent: Extent) -> Program {
    let mut program = Program::new(1);
    let [a, b] = [(); 2].map(|()| program.add_input(extent, element, 1)[0]);
    let own = if element.is_float() {
        ON_FLOATS
    } else {
        ON_INTEGERS
    };
    let mut planes = vec![a];
    for operation in ON_ALL.iter().chain(own) {
        planes.push(program.stage(extent, |e| operation(e.read(a), e.read(b), element)));
    }
    if element == Element::F32 {
        planes.extend(
            Element::ALL
                .iter()
                .map(|&to| program.stage_as(extent, to, |e| e.read(a))),
        );
    }
    add_outputs(&mut program, &planes);
    program
}

#[test]
fn every_operation_agrees_on_every_type() {
    let Some(device) = open(options(None)) else {
        return;
    };
    for &element in Element::ALL {
        let program = operations(element, Extent::new(67, 9));
        assert_agrees(&device, &program, Fusion::AcrossNodes, &element.to_string());
    }
}

#[test]
fn every_type_is_loaded_and_stored_in_blocks() {
    let Some(device) = open(options(Some(Style::Packed))) else {
        return;
    };
    let mut program = Program::new(2);
    for (n, &element) in Element::ALL.iter().enumerate() {
        let extent = Extent::new(37 + n, 3);
        let mut channels = program.add_input(extent, element, 1 + n % 4);
        channels.reverse();
        program.add_output(&channels).planar = n % 3 == 2;
    }
    assert_agrees(&device, &program, Fusion::AcrossNodes, "copies");
}

#[test]
fn a_kernel_takes_more_uniforms_than_a_device_takes_arguments() {
    let Some(device) = open(options(None)) else {
        return;
    };
    let (mut program, extent) = (Program::new(1), Extent::new(5, 2));
    let input = program.add_input(extent, Element::I16, 1)[0];
    let weights: Vec<_> = (0..300)
        .map(|n| program.int_uniform(n * n - 99, Range::new(-99, 1 << 20)))
        .collect();
    let wide = program.int_uniform(-(5 << 40), Range::new(-(1 << 50), 0));
    let sum = program.stage(extent, |e: &Emit| {
        let at = |n: usize| e.read_near(input, n as i32 % 3, 0, Border::Constant(Scalar::Int(-7)));
        (weights.iter().enumerate()).fold(e.uniform(wide), |sum, (n, &weight)| sum + at(n) * weight)
    });
    assert!(matches!(program.planes[sum].ty, Type::Int(range) if !range.fits(Element::I32)));
    add_outputs(&mut program, &[sum]);
    assert_agrees(&device, &program, Fusion::AcrossNodes, "uniforms");
}

/// Both passes of a blur whose weights are uniforms that sum to 256.
#[test]
fn sums_with_uniform_weights_agree_when_packed() {
    let Some(device) = open(options(Some(Style::Packed))) else {
        return;
    };
    for (weights, channels) in [([120, 60, 8], 1), ([256, 0, 0], 1), ([0, 0, 128], 3)] {
        let (mut program, extent) = (Program::new(1), Extent::new(53, 21));
        let mut planes = program.add_input(extent, Element::U8, channels);
        let weights = [0, 1, 2].map(|distance| {
            program.int_uniform(
                weights[distance],
                Range::new(0, if distance == 0 { 256 } else { 128 }),
            )
        });
        for ([dx, dy], most) in [([0, 1], 255 << 8), ([1, 0], 255 << 16)] {
            for plane in &mut planes {
                *plane = program.stage(extent, |e| {
                    let at = |d: i32| e.read_near(*plane, d * dx, d * dy, Border::Replicate);
                    [1, 2].into_iter().fold(at(0) * weights[0], |sum, d| {
                        let term = (at(-d) + at(d)) * weights[d as usize];
                        (sum + term).known_within(Range::new(0, most))
                    })
                });
            }
        }
        program.add_output(&planes);
        assert_agrees(&device, &program, Fusion::AcrossNodes, "uniform weights");
        let source = device.source(fused(&*device, &program).plan());
        assert!(channels > 1 || source.contains("= dot_halves("), "{source}");
    }
}
