//! What compiled code assumes about sizes and values.

use std::{
    any::{Any, TypeId},
    cell::{Cell, RefCell},
    hash::Hash,
};

use foldhash::HashMap;
use pixgraph_ir::{Axis, Program};

use crate::Plan;

/// The questions about sizes and values that were asked while a template was made, with their answers.
/// The template serves another program only if that gives the same answers.
///
/// Code that fuses or compiles may read a program's [structure](pixgraph_ir::Structure) freely, and may
/// test two widths or two heights for equality. Whatever else it learns from an extent, a uniform, a
/// table or a tap count, it must [ask](Guards::ask). A question should have few answers, such as a truth
/// value, since each answer needs a template of its own.
#[derive(Default)]
pub struct Guards {
    of_program: Questions<Program>,
    of_plan: Questions<Plan>,
    is_single_use: Cell<bool>,
}

/// [`Guards`] to which no more can be added.
pub struct Assumptions {
    of_program: Vec<Box<dyn Answers<Program>>>,
    of_plan: Vec<Box<dyn Answers<Plan>>>,
    is_single_use: bool,
}

/// For each question, which is known by the type of its closure.
struct Questions<On>(RefCell<HashMap<TypeId, Box<dyn Answers<On>>>>);

trait Answers<On>: Any + Send + Sync {
    fn hold(&self, on: &On) -> bool;
}

/// One question, and its answer for each subject that it was asked about.
struct Answered<Subject, Answer, Question> {
    question: Question,
    answers: HashMap<Subject, Answer>,
}

/// What a question is about, or its answer.
pub trait Fact: Copy + Eq + Hash + Send + Sync + 'static {}

impl<T: Copy + Eq + Hash + Send + Sync + 'static> Fact for T {}

impl Guards {
    /// Answers a question about `subject`, and records it. `question` must capture nothing.
    pub fn ask<S: Fact, A: Fact>(
        &self,
        program: &Program,
        subject: S,
        question: impl Fn(&Program, S) -> A + Copy + Send + Sync + 'static,
    ) -> A {
        self.of_program.ask(program, subject, question)
    }

    /// The same for a question about the regions that a plan needs. Such guards are dearer to check.
    pub fn ask_plan<S: Fact, A: Fact>(
        &self,
        plan: &Plan,
        subject: S,
        question: impl Fn(&Plan, S) -> A + Copy + Send + Sync + 'static,
    ) -> A {
        self.of_plan.ask(plan, subject, question)
    }

    /// Records which widths and heights are equal, for code that a template adds after it was made.
    pub fn keep_equal_lengths(&self, program: &Program) {
        for (plane, firsts) in program.equal_lengths().iter() {
            for (axis, &first) in Axis::BOTH.into_iter().zip(firsts) {
                self.ask(program, (axis, [plane, first]), |program, (axis, both)| {
                    let [a, b] = both.map(|plane| program.planes[plane].extent.along(axis));
                    a == b
                });
            }
        }
    }

    /// Says that the result suits no other program.
    pub(crate) fn single_use(&self) {
        self.is_single_use.set(true);
    }

    /// Ends the recording.
    pub fn finish(self) -> Assumptions {
        Assumptions {
            of_program: self.of_program.0.into_inner().into_values().collect(),
            of_plan: self.of_plan.0.into_inner().into_values().collect(),
            is_single_use: self.is_single_use.get(),
        }
    }
}

impl Assumptions {
    /// Whether a plan of the same structure gives every answer again.
    pub fn hold_for(&self, plan: &Plan) -> bool {
        self.hold_for_program(plan.program()) && self.hold_for_regions(plan)
    }

    pub(crate) fn hold_for_program(&self, program: &Program) -> bool {
        !self.is_single_use && self.of_program.iter().all(|answers| answers.hold(program))
    }

    pub(crate) fn hold_for_regions(&self, plan: &Plan) -> bool {
        self.of_plan.iter().all(|answers| answers.hold(plan))
    }
}

impl<On> Default for Questions<On> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<On: 'static> Questions<On> {
    fn ask<S: Fact, A: Fact, Q>(&self, on: &On, subject: S, question: Q) -> A
    where
        Q: Fn(&On, S) -> A + Copy + Send + Sync + 'static,
    {
        const { assert!(size_of::<Q>() == 0, "a question captures nothing") };
        let mut all = self.0.borrow_mut();
        let entry = all.entry(TypeId::of::<Q>()).or_insert_with(|| {
            let answers = HashMap::<S, A>::default();
            Box::new(Answered { question, answers })
        });
        let entry: &mut dyn Any = &mut **entry;
        let answered: &mut Answered<S, A, Q> = entry.downcast_mut().expect("it is filed by type");
        *(answered.answers.entry(subject)).or_insert_with(|| question(on, subject))
    }
}

impl<On, S: Fact, A: Fact, Q> Answers<On> for Answered<S, A, Q>
where
    Q: Fn(&On, S) -> A + Send + Sync + 'static,
{
    fn hold(&self, on: &On) -> bool {
        (self.answers.iter()).all(|(&subject, &answer)| (self.question)(on, subject) == answer)
    }
}
