//! Calls that let a compiler take a short cut, each followed by calls for which the short cut is wrong.

use pixgraph::{Element, Graph, Input, Node, ParamValue, Shape};
use pixgraph_tests::random_image;

use super::Step;

pub struct Case {
    pub name: &'static str,
    /// They are named `n0`, `n1` and so on. Those that no other reads are the outputs.
    nodes: &'static [&'static str],
    /// The size of the input `a`, and the values of the parameters `p`, `q`, `r` and `s`.
    steps: &'static [([usize; 2], &'static str)],
}

impl Case {
    pub fn graph(&self) -> Graph {
        let mut graph = Graph::new();
        graph.input("a", Input::image());
        for (name, value) in ["p", "q", "r", "s"]
            .into_iter()
            .zip(values(self.steps[0].1))
        {
            graph.param(name, value);
        }
        for (n, text) in self.nodes.iter().enumerate() {
            graph.node(format!("n{n}"), text.parse::<Node>().unwrap());
            if !(self.nodes.iter()).any(|other| other.contains(&format!("\"n{n}\""))) {
                graph.output(format!("n{n}"));
            }
        }
        graph
    }

    pub fn steps(&self, element: Element, channels: usize) -> Vec<Step> {
        let step = |(n, &([width, height], params)): (usize, &([usize; 2], &str))| Step {
            inputs: vec![random_image(
                n as u64,
                element,
                Shape::new(width, height, channels),
                false,
            )],
            params: values(params).collect(),
            is_flipped: n % 3 == 2,
        };
        self.steps.iter().enumerate().map(step).collect()
    }
}

fn values(text: &str) -> impl Iterator<Item = ParamValue> {
    text.split_whitespace().map(|value| value.parse().unwrap())
}

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    Case {
        name: "a width that equalled the height",
        nodes: &[r#"Rotate90("a")"#, r#"Scale("n0", Like("a"))"#, r#"Max("a", "n1")"#],
        steps: &[([24, 24], ""), ([24, 17], ""), ([17, 24], ""), ([9, 9], ""), ([70, 3], "")],
    },
    Case {
        name: "two results that had one size",
        nodes: &[r#"Crop("a", 0, 0, "$p", "$q")"#, r#"Crop("a", 1, 1, "$r", "$s")"#, r#"Box("n0", 3)"#, r#"Box("n1", 3)"#],
        steps: &[([40, 30], "20 20 20 20"), ([40, 30], "20 20 35 20"), ([40, 30], "20 9 20 21"), ([40, 30], "39 29 3 2")],
    },
    Case {
        name: "a ratio that was whole",
        nodes: &[r#"Scale("a", Exact("$p", "$q"))"#, r#"Scale("a", Exact("$p", "$q"), Nearest)"#],
        steps: &[([48, 36], "24 18"), ([49, 36], "24 18"), ([48, 37], "24 18"), ([48, 36], "16 12"), ([48, 36], "12 18"), ([12, 9], "24 18"), ([47, 35], "24 18")],
    },
    Case {
        name: "an area that was whole",
        nodes: &[r#"Scale("a", Exact("$p", "$q"), Area)"#],
        steps: &[([48, 36], "24 18"), ([48, 36], "16 12"), ([50, 36], "24 18"), ([48, 36], "1 18"), ([20, 10], "24 18"), ([48, 36], "48 36")],
    },
    Case {
        name: "a scale that was 1",
        nodes: &[r#"Scale("a", Factor("$p"))"#, r#"Scale("a", Factor("$p"), Bicubic)"#],
        steps: &[([30, 20], "1"), ([30, 20], "1.01"), ([30, 20], "1.1"), ([30, 20], "0.5"), ([31, 1], "2")],
    },
    Case {
        name: "an axis that antialiasing left alone, and its number of taps",
        nodes: &[r#"Scale("a", Exact("$p", "$q"), antialias: true)"#],
        steps: &[([30, 20], "30 20"), ([30, 20], "30 9"), ([30, 20], "11 20"), ([90, 70], "11 9"), ([90, 70], "60 50"), ([3, 400], "2 3"), ([8, 6], "30 20")],
    },
    Case {
        name: "a picture that was smaller than its window",
        nodes: &[r#"Gaussian("a", 7)"#, r#"Box("a", 5, Wrap)"#, r#"Erode("a", 5)"#, r#"Median("a", 3)"#],
        steps: &[([1, 1], ""), ([2, 3], ""), ([70, 2], ""), ([3, 40], ""), ([7, 7], ""), ([70, 40], "")],
    },
    Case {
        name: "a pad that was 0",
        nodes: &[r#"Pad("a", "$p", "$q", "$r", "$s", Reflect)"#, r#"Pad("a", "$p", "$q", "$r", "$s", Constant(9))"#, r#"Box("n1", 3)"#],
        steps: &[([20, 10], "0 0 0 0"), ([20, 10], "3 0 0 0"), ([20, 10], "0 2 0 0"), ([20, 10], "0 0 5 1"), ([2, 2], "7 7 7 7")],
    },
    Case {
        name: "a letterbox that had no bars",
        nodes: &[r#"Letterbox("a", 32, 24, fill: "$p")"#],
        steps: &[([32, 24], "114"), ([64, 48], "0"), ([64, 20], "3"), ([10, 48], "200"), ([33, 24], "114")],
    },
    Case {
        name: "a crop that was the whole picture",
        nodes: &[r#"Gaussian("a", 5)"#, r#"Crop("n0", "$p", "$q", "$r", "$s")"#, r#"Box("n1", 3)"#],
        steps: &[([40, 30], "0 0 40 30"), ([40, 30], "0 0 39 30"), ([41, 31], "1 1 40 30"), ([40, 30], "10 10 9 9"), ([40, 30], "0 29 40 1")],
    },
    Case {
        name: "a crop that met no border",
        nodes: &[r#"Box("a", 5, Constant(50))"#, r#"Flip("n0", Y)"#, r#"Crop("n1", "$p", "$q", 8, 8)"#],
        steps: &[([40, 30], "10 10"), ([40, 30], "0 10"), ([40, 30], "10 0"), ([40, 30], "31 21"), ([8, 8], "0 0")],
    },
    Case {
        name: "borders that were 0, or equal",
        nodes: &[r#"Box("a", 3, Constant("$p"))"#, r#"Box("a", 3, Constant("$q"))"#, r#"Dilate("a", 3, border: Constant("$p"))"#, r#"Pad("a", 2, border: Constant("$q"))"#],
        steps: &[([20, 10], "0 0"), ([20, 10], "0 255"), ([20, 10], "77 77"), ([20, 10], "255 1"), ([20, 10], "-0.0 300")],
    },
    Case {
        name: "a sigma whose outer weights were 0",
        nodes: &[r#"Gaussian("a", 9, "$p")"#, r#"Gaussian("a", 9, "$q")"#],
        steps: &[([40, 20], "0.1 0.1"), ([40, 20], "0.1 0.5"), ([40, 20], "2 2"), ([40, 20], "30 0.8")],
    },
    Case {
        name: "a warp that moved nothing",
        nodes: &[r#"WarpAffine("a", "$p", border: Constant("$q"))"#],
        steps: &[([40, 20], "[[1,0,0],[0,1,0]] 0"), ([40, 20], "[[1,0,0.5],[0,1,0]] 9"), ([40, 20], "[[0,1,0],[1,0,0]] 0"), ([33, 21], "[[0.1,0.02,3],[-0.03,0.1,2]] 200"), ([40, 20], "[[-3,1,900],[1,3,-7]] 0")],
    },
    Case {
        name: "weights that were 0, 1 or symmetric",
        nodes: &[r#"Convolve("a", "$p")"#, r#"Convert("a", F32, "$q", "$r")"#],
        steps: &[([40, 9], "[[0,1,0]] 1 0"), ([40, 9], "[[1,2,1]] 1 3"), ([40, 9], "[[1,2,-3]] 0 0"), ([40, 9], "[[0.5,0.25,0.1]] 0.3 -1"), ([40, 9], "[[1],[1],[1]] 2 0")],
    },
    Case {
        name: "collectives that were equal",
        nodes: &[r#"Channel("a", 0)"#, r#"Threshold("n0", "$p")"#, r#"Threshold("n0", "$q")"#, r#"Points("n1", limit: "$r")"#, r#"Points("n2", limit: "$s")"#, r#"Stats("n1")"#, r#"Stats("n2")"#],
        steps: &[([20, 10], "90 90 5 5"), ([20, 10], "90 90 5 9"), ([20, 10], "90 20 5 5"), ([21, 11], "7 7 3 3"), ([21, 11], "0 200 50 1")],
    },
];
