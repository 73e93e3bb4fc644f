//! The peers in `peers/`: lasting Python processes that are asked for turns, a line of JSON at a time.
//!
//! Each library has processes of its own, so that a crash loses only that library. Images travel in
//! `.npy` files.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    ffi::OsString,
    io::{BufRead, BufReader, ErrorKind, Write},
    path::PathBuf,
    process::{Child, ChildStdin, Command, Stdio},
    rc::Rc,
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use pixgraph::{read_image, write_image};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    agreement::{Agreement, Answer, Answers, Items, Leeway},
    race::Entrant,
    results::Absence,
    settings::{Settings, repository_file},
    workload::Workload,
};

/// Starts peers, and keeps those that are idle.
pub struct Peers {
    python: PathBuf,
    environment: Vec<(OsString, OsString)>,
    patience: Duration,
    threads: usize,
    batch: usize,
    on_gpu: bool,
    processes: RefCell<Vec<Rc<Process>>>,
}

struct Process {
    library: String,
    child: RefCell<Child>,
    requests: RefCell<ChildStdin>,
    replies: Receiver<String>,
    patience: Duration,
}

/// Peers that are getting ready for a workload, while the caller does something else.
pub struct Invitations {
    /// It holds their inputs and results.
    _folder: TempDir,
    guests: Vec<(String, Result<Rc<Process>>)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply<T> {
    Done(T),
    Skip(String),
    Error(String),
}

/// One way in which a peer does a workload.
#[derive(Deserialize)]
struct Form {
    name: String,
    compile_seconds: f64,
    leeway: Leeway,
    images: BTreeMap<String, PathBuf>,
    lists: BTreeMap<String, Items>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Skipped(String);

impl Peers {
    /// None is started until it is needed.
    pub fn new(settings: &Settings, batch: usize, on_gpu: bool) -> Self {
        Self {
            python: settings.python.clone(),
            environment: settings.environment.clone(),
            patience: Duration::from_secs(settings.patience),
            threads: settings.threads(),
            batch,
            on_gpu,
            processes: RefCell::default(),
        }
    }

    /// Asks each peer to get ready for its `recipe`, on the frames of a workload with no batch.
    pub fn invite(&self, peers: &[&str], recipe: &str, workload: &Workload) -> Result<Invitations> {
        let folder = tempfile::tempdir()?;
        let mut inputs = Vec::new();
        for (number, input) in workload
            .inputs
            .iter()
            .enumerate()
            .filter(|_| !peers.is_empty())
        {
            inputs.push(folder.path().join(format!("{number}.npy")));
            write_image(&inputs[number], input)?;
        }
        let params = workload.graph.params();
        let params: BTreeMap<_, _> = params.map(|(name, value)| (name, value.to_f64())).collect();
        let invite = |peer: &str| {
            let (library, variant) = peer.split_once('/').unwrap_or((peer, ""));
            let process = self.idle(library)?;
            process.send(&json!({"open": {
                "recipe": recipe, "variant": variant, "inputs": inputs, "params": params,
                "threads": self.threads, "batch": self.batch, "on_gpu": self.on_gpu,
                "folder": folder.path(),
            }}))?;
            Ok(process)
        };
        let guests = peers
            .iter()
            .map(|&peer| (peer.to_owned(), invite(peer)))
            .collect();
        Ok(Invitations {
            _folder: folder,
            guests,
        })
    }

    /// Ends the processes that are idle, and frees what they hold.
    pub fn dismiss(&self) {
        self.processes.take();
    }

    fn idle(&self, library: &str) -> Result<Rc<Process>> {
        let mut processes = self.processes.borrow_mut();
        processes.retain(|process| matches!(process.child.borrow_mut().try_wait(), Ok(None)));
        let free =
            |process: &&Rc<Process>| process.library == library && Rc::strong_count(process) == 1;
        if let Some(process) = processes.iter().find(free) {
            return Ok(process.clone());
        }
        let process = Rc::new(self.start(library)?);
        processes.push(process.clone());
        Ok(process)
    }

    fn start(&self, library: &str) -> Result<Process> {
        let mut command = Command::new(&self.python);
        command.envs(self.environment.clone());
        command
            .arg(repository_file("crates/bench/peers/serve.py")?)
            .arg(library);
        let mut child = match command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                bail!(Skipped(format!(
                    "there is no `{}`; see --python",
                    self.python.display()
                )))
            }
            started => started.with_context(|| self.python.display().to_string())?,
        };
        let (requests, output) =
            (child.stdin.take().zip(child.stdout.take())).context("no pipes")?;
        let (sender, replies) = mpsc::channel();
        let lines = BufReader::new(output).lines();
        thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Ok(Process {
            library: library.to_owned(),
            child: child.into(),
            requests: requests.into(),
            replies,
            patience: self.patience,
        })
    }
}

impl Process {
    fn send(&self, request: &Value) -> Result<()> {
        let line = format!("{request}\n");
        (self.requests.borrow_mut().write_all(line.as_bytes())).context("the peer has ended")
    }

    fn receive<T: DeserializeOwned>(&self) -> Result<T> {
        let line = self.replies.recv_timeout(self.patience).or_else(|cause| {
            // A late answer must not be taken for the answer to the next question.
            self.end();
            match cause {
                RecvTimeoutError::Timeout => {
                    bail!("no answer in {:?}; see --patience", self.patience)
                }
                RecvTimeoutError::Disconnected => bail!("the peer has ended"),
            }
        })?;
        match serde_json::from_str(&line)? {
            Reply::Done(answer) => Ok(answer),
            Reply::Skip(reason) => bail!(Skipped(reason)),
            Reply::Error(reason) => bail!(reason),
        }
    }

    fn end(&self) {
        let mut child = self.child.borrow_mut();
        // Either fails only if it has ended already.
        let _ = (child.kill(), child.wait());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

/// A peer's form, with its results.
struct Guest {
    entrant: Entrant<'static>,
    answers: Answers,
    leeway: Leeway,
}

/// Peers that are ready, and idle.
#[derive(Default)]
pub struct Guests {
    ready: Vec<Guest>,
    absent: Vec<Absence>,
}

impl Invitations {
    /// Waits until every peer is ready, or has given up.
    pub fn wait(self) -> Guests {
        let mut guests = Guests::default();
        for (name, process) in self.guests {
            match process.and_then(|process| forms(&name, &process)) {
                Ok(forms) => guests.ready.extend(forms),
                Err(error) => guests.absent.push(Absence {
                    failed: !error.is::<Skipped>(),
                    ..Absence::failure(&name, &error)
                }),
            }
        }
        guests
    }
}

impl Guests {
    /// An entrant for each form, with its results compared with ours, and the peers that did not come.
    pub fn compared_with(self, ours: &Answers) -> (Vec<Entrant<'static>>, Vec<Absence>) {
        let entrant =
            |Guest {
                 entrant,
                 answers,
                 leeway,
             }| entrant.agreement(Agreement::between(ours, &answers, leeway));
        (self.ready.into_iter().map(entrant).collect(), self.absent)
    }
}

fn forms(peer: &str, process: &Rc<Process>) -> Result<Vec<Guest>> {
    let guest = |(number, form): (usize, Form)| {
        let lists = form.lists.into_iter();
        let mut answers: Answers = lists
            .map(|(name, items)| (name, Answer::Items(items)))
            .collect();
        for (name, path) in form.images {
            answers.insert(name, Answer::Image(read_image(path)?.into_tensor()));
        }
        let process = process.clone();
        let turn = move |runs: usize| {
            process.send(&json!({"time": {"form": number, "runs": runs}}))?;
            process.receive()
        };
        let entrant = Entrant::self_timed(peer, turn)
            .form(form.name)
            .compiled_in(form.compile_seconds);
        Ok(Guest {
            entrant,
            answers,
            leeway: form.leeway,
        })
    };
    process
        .receive::<Vec<Form>>()?
        .into_iter()
        .enumerate()
        .map(guest)
        .collect()
}
