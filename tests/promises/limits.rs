//! The largest graphs run, and what is past a limit is refused before it takes much memory.

use pixgraph::{Device, Error, Graph, Options, Outputs, Pipeline, Shape, View};

/// The file of a chain from `n0` on. In the text of a node, `@` stands for the one before.
fn chain(nodes: usize, node: impl Fn(usize) -> String) -> String {
    let entry = |n| {
        format!(
            "\"n{}\":{},",
            n + 1,
            node(n).replace('@', &format!("\"n{n}\""))
        )
    };
    let entries: String = (0..nodes).map(entry).collect();
    format!(r#"(inputs: {{"n0": Image()}}, nodes: {{{entries}}}, outputs: ["n{nodes}"])"#)
}

fn run(text: &str, fuse: bool) -> Result<Outputs, Error> {
    let options = Options::new().device(Device::Cpu).threads(1).fuse(fuse);
    let row = View::new(&[0u8, 9, 0, 0, 0, 0, 0], Shape::new(7, 1, 1))?;
    Pipeline::new(Graph::parse(text)?, options)?
        .call()
        .input("n0", row)
        .run()
}

#[test]
fn a_chain_of_10_000_nodes_runs_on_a_small_stack() {
    // Each moves the row one to the right, or adds 1, or takes 1 away.
    let step = |n: usize| match n % 4 {
        0 => "Convert(@, U8, offset: 1)".to_owned(),
        2 => "Convert(@, U8, offset: -1)".to_owned(),
        _ => "Convolve(@, [[1, 0, 0]], border: Wrap)".to_owned(),
    };
    let moving = (chain(10_000, step), [0, 0, 0, 9, 0, 0, 0]);
    let pointwise = (
        chain(10_001, |_| "Not(@)".into()),
        [255, 246, 255, 255, 255, 255, 255],
    );
    let work = move || {
        for ((text, expected), fuse) in [(&moving, true), (&moving, false), (&pointwise, true)] {
            let (_, output) = run(text, fuse).unwrap().into_iter().next().unwrap();
            assert!(matches!(output, pixgraph::Output::Tensor(row) if row.bytes() == expected));
        }
    };
    let thread = std::thread::Builder::new().stack_size(512 << 10);
    thread.spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_refusal_names_its_limit_and_takes_under_200_mb() {
    let of = |nodes: &[&str]| chain(nodes.len(), |n| nodes[n].into());
    let one = |node: &str| of(&[node]);
    let lanczos = |n: usize| format!("Scale(@,Exact({},9),Lanczos3)", 700 + n % 99);
    let formula = |text: String| one(&format!(r#"Expr({{"p": @}}, "{text}p")"#));
    let huge = [
        "Convert(@, U64)",
        "Merge([@, @, @])",
        "Pad(@, right: 46000, bottom: 46000)",
    ];
    let cases = [
        ("no side can be above", one("Scale(@, Factor(1e9))")),
        ("`pixels`", one("Pad(@, right: 999999, bottom: 999999)")),
        ("max-memory-bytes", of(&huge)),
        ("`window`", one("Box(@, 999999)")),
        ("`nesting`", "(".repeat(1_000_000)),
        ("`nesting`", formula("(".repeat(10_000))),
        ("`formula_bytes`", formula("p+".repeat(500_000))),
        ("`graph_bytes`", " ".repeat(3 << 20)),
        ("`nodes`", chain(60_000, |_| "Not(@)".into())),
        ("`program_bytes`", chain(10_000, |_| "Median(@, 15)".into())),
        (
            "`program_bytes`",
            chain(10_000, |_| "Bilateral(@, 21, 9, 9)".into()),
        ),
        (
            "`program_bytes`",
            chain(10_000, |_| "TopHat(@, 2047, Disc)".into()),
        ),
        (
            "`program_bytes`",
            chain(10_000, |_| "Erode(@, 2047, Disc)".into()),
        ),
        (
            "`program_bytes`",
            chain(10_000, |_| "Gaussian(@, 2047)".into()),
        ),
        ("`program_bytes`", chain(40_000, lanczos)),
        // One node alone can pass the limit many times over.
        (
            "`program_bytes`",
            of(&[
                "Pad(@, right: 2000000)",
                "Pyramid(@, 64, 1.01)",
                "Points(@)",
            ]),
        ),
        (
            "`program_bytes`",
            of(&[
                "Pad(@, right: 2000000)",
                "HarrisCorners(@, 255, border: Undefined)",
            ]),
        ),
        (
            "`program_bytes`",
            of(&[
                "Convert(@, I8)",
                "Merge([@, @, @, @])",
                "Pad(@, right: 16000000)",
                "Nms(@)",
            ]),
        ),
        (
            "a finite number",
            one(&format!("Lut(@, ({}))", "a,".repeat(1_000_000))),
        ),
    ];
    for (limit, text) in cases {
        let memory = allocation_counter::measure(|| {
            let message = run(&text, true).unwrap_err().to_string();
            assert!(message.contains(limit), "{limit}: {message}");
        });
        assert!(memory.bytes_max < 200_000_000, "{limit}: {memory:?}");
    }
}
