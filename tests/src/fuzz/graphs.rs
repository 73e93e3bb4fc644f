//! Pipeline files whose fields are well formed, and hold values that no sample would.

use pixgraph::Element;
use pixgraph_graph::catalogue::{self, Field, FieldKind, FieldType};

const WHOLE: &str =
    "1 3 2 5 0 4 7 8 1 3 9 15 16 17 31 33 64 255 256 65535 65536 16777216 2147483647 4294967296";
const REAL: &str = "1 0.5 0 2 -1 1.5 0.1 3 100 -0.0 -2.5 0.999999 1.000001 254.5 255 256 -129 65504 70000 1e-6 1e-40 1e-300 \
                    2147483648 -2147483649 1e10 1e19 -1e19 3e38 -3e38 1e300";
const FORMULAS: &str = "p p[1,0]-p[-2,3] x*p/y sqrt(p)+floor(p[0,-9]) select(p>x,p[16,0],1e30) clamp(p,y,3) !p||-p \
     d=exp(p)%width;d*log(d) pow(p,x)+tanh(p) atan2(sin(p),round(y)) \
     x=x*score;width=1/y n=int(index-x0) height>width _t=class;y2=_t/0";
/// `c` is a list that every operator takes, and `d` has many channels.
const INPUTS: &str = r#""a": Image(), "b": Image(), "d": Image(channels: 7, planar: true),
    "c": List(columns: ["x", "y", "width", "height", "score", "class", "x0", "y0", "x1", "y1", "x2", "y2", "x3", "y3"])"#;

/// Bytes, read as a series of choices. Past their end, each choice is the first.
struct Choices<'a> {
    bytes: std::slice::Iter<'a, u8>,
    nodes: usize,
}

impl Choices<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.bytes
            .next()
            .map_or(0, |&byte| usize::from(byte) % count)
    }

    /// One of some words. The first ones are the ordinary ones, and come more often.
    fn word(&mut self, words: &str) -> String {
        let words: Vec<_> = words.split_whitespace().collect();
        let among = [6, words.len()][self.below(2)];
        words[self.below(among)].to_owned()
    }

    fn list(&mut self, len: usize, mut item: impl FnMut(&mut Self) -> String) -> String {
        let items: Vec<_> = (0..len).map(|_| item(self)).collect();
        format!("[{}]", items.join(", "))
    }

    fn name(&mut self) -> String {
        match self.below(self.nodes + 5) {
            back if back < self.nodes => format!("\"n{}\"", self.nodes - 1 - back),
            back => format!("\"{}\"", ["a", "b", "a", "b", "d"][back - self.nodes]),
        }
    }

    fn choice(&mut self, ty: &FieldType) -> String {
        if ty.variants.is_empty() {
            return Element::ALL[self.below(Element::ALL.len())].to_string();
        }
        let (form, _) = ty.variants[self.below(ty.variants.len())];
        match form.split_once('(') {
            Some((name @ "Exact", _)) => {
                format!("{name}({}, {})", self.word(WHOLE), self.word(WHOLE))
            }
            Some((name @ ("ShorterSide" | "LongerSide"), _)) => {
                format!("{name}({})", self.word(WHOLE))
            }
            Some((name @ "Like", _)) => format!("{name}({})", self.name()),
            Some((name, _)) => format!("{name}({})", self.word(REAL)),
            None => form.to_owned(),
        }
    }

    fn value(&mut self, ty: &FieldType) -> String {
        let real = |this: &mut Self| this.word(REAL);
        match ty.kind {
            FieldKind::Input => self.name(),
            FieldKind::Inputs => {
                let len = self.below(5);
                self.list(len, Self::name)
            }
            FieldKind::NamedInputs => format!("{{\"p\": {}}}", self.name()),
            FieldKind::Sides if self.below(3) == 1 => {
                format!("[{}, {}]", self.word(WHOLE), self.word(WHOLE))
            }
            FieldKind::Number | FieldKind::Integer | FieldKind::Numbers
                if ty.takes_value && self.below(3) == 1 =>
            {
                self.name()
            }
            FieldKind::Integer | FieldKind::Sides => self.word(WHOLE),
            FieldKind::Number => real(self),
            FieldKind::Numbers => {
                let len = [1, 1, 3, 4, 2, 0, 256][self.below(7)];
                self.list(len, real)
            }
            FieldKind::Matrix => {
                let (rows, columns) = [(2, 3), (3, 3), (1, 1), (1, 6), (4, 1)][self.below(5)];
                let named = usize::from(ty.takes_value && self.below(3) == 1);
                let entry = |this: &mut Self| match this.below(1 + 4 * named) {
                    1 => this.name(),
                    _ => real(this),
                };
                self.list(rows, |this| this.list(columns, entry))
            }
            FieldKind::Bool => (self.below(2) == 1).to_string(),
            FieldKind::Text => format!("{:?}", self.word(FORMULAS)),
            FieldKind::Choice => self.choice(ty),
        }
    }

    fn node(&mut self) -> String {
        let operator = catalogue::operators()[self.below(catalogue::operators().len())];
        let field = |field: &Field| {
            let is_given = field.required || self.below(2) == 1;
            let value = match field.name {
                "items" if self.below(2) == 0 => "\"c\"".to_owned(),
                _ => is_given.then(|| self.value(&field.ty))?,
            };
            Some(format!("{}: {value}", field.name))
        };
        let fields: Vec<_> = operator.fields.iter().filter_map(field).collect();
        self.nodes += 1;
        format!(
            "\"n{}\": {}({}),\n",
            self.nodes - 1,
            operator.name,
            fields.join(", ")
        )
    }
}

pub fn text_of(bytes: &[u8]) -> String {
    let mut choices = Choices {
        bytes: bytes.iter(),
        nodes: 0,
    };
    let count = 1 + choices.below(4);
    let nodes: String = (0..count).map(|_| choices.node()).collect();
    let outputs: String = (0..count)
        .filter(|&n| n + 1 == count || choices.below(2) == 1)
        .map(|n| format!("\"n{n}\", "))
        .collect();
    format!("(inputs: {{{INPUTS}}}, nodes: {{\n{nodes}}}, outputs: [{outputs}])")
}
