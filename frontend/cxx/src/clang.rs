//! The conversation with `ferry-clang`, whose source is in the folder `clang`. Each request and
//! each answer is one line of JSON.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::rc::Rc;

use preprocess::Dependency;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use source::{Sources, Span};

use crate::tree::{At, Body, Decl, DeclId, Entry, Layout, NodeId, Symbol, Type, TypeId};

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Request<'r> {
    /// These four let Clang go on, to the next [`Event`].
    Start {
        prelude: &'r str,
        standards: &'r [&'r str],
        headers: &'r Path,
        product: &'r Path,
    },
    /// What the parser reads in place of a directive.
    Replace(&'r [Part]),
    /// The parser reads nothing up to this word, which must come in place of a later directive.
    Skip(&'r str),
    /// `wanted` are emitted even if nothing in Clang's module refers to them.
    Finish {
        edits: &'r [Edit],
        wanted: &'r [DeclId],
        symbols: &'r [String],
    },

    /// The parts of a qualified name, where the parser now stands.
    LookUp(&'r [&'r str]),
    /// Those of a template of functions or of variables. Anything else is its own.
    Instances(DeclId),
    /// From now on, no call of this function is a constant.
    NeverFold(DeclId),
    /// The entries of [`Event::Parsed`], as they now are.
    Outline(()),
    Body(DeclId),
    Layout(TypeId),
    /// A function template of the prelude.
    Instantiate {
        name: &'r str,
        types: &'r [TypeId],
    },
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Part {
    Text(&'static str),
    Name(String),
    /// A token of the directive, by its position.
    Token(usize),
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    /// Puts a call in place of some statements. If it `returns`, their function returns its result.
    Replace {
        nodes: Vec<NodeId>,
        symbol: String,
        arguments: Vec<Argument>,
        returns: Option<TypeId>,
    },
    /// Makes a function, which takes the addresses of the `variables`: each a name, `this` or a
    /// member of it. The first list of `exits` become `return 1`, and the second `return 2`.
    Cut {
        nodes: Vec<NodeId>,
        symbol: String,
        form: Form,
        variables: Vec<NodeId>,
        exits: [Vec<NodeId>; 2],
        /// The function that the nodes are in, if it may ask for a processor of its own.
        holder: Option<DeclId>,
    },
    Threadprivate(DeclId),
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Argument {
    AddressOf(NodeId),
    SizeOf(TypeId),
}

/// What a cut's function does with its nodes.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// Runs them, and returns an `int`.
    Statements,
    /// The same, for an expression.
    Effects,
    Value,
    Address,
    /// Makes the value at the address in a further, first argument.
    Initialization,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Directive(Written),
    Parsed(Vec<Entry>),
    /// The bitcode has been written.
    Finished(FxHashMap<String, Symbol>),
}

/// A directive, with its macros expanded.
#[derive(Deserialize)]
pub struct Written {
    pub mark: usize,
    pub tokens: Vec<WrittenToken>,
    /// It stands in no class and no function.
    pub is_outermost: bool,
}

#[derive(Deserialize)]
pub struct WrittenToken {
    pub text: String,
    pub kind: String,
    pub at: At,
}

#[derive(Deserialize)]
struct Reply<T> {
    answer: T,
    declarations: Vec<Rc<Decl>>,
    types: Vec<Rc<Type>>,
    files: Vec<SourceFile>,
}

#[derive(Deserialize)]
struct SourceFile {
    name: String,
    is_system: bool,
}

/// Clang has stopped answering. [`Clang::end`] tells why.
#[derive(Clone, Copy, Debug)]
pub struct Gone;

/// What Clang leaves behind.
pub struct Remains {
    pub has_succeeded: bool,
    /// Its errors and warnings, as it prints them.
    pub messages: String,
    /// The bitcode, or the preprocessor's listing.
    pub product: Vec<u8>,
    /// The source itself is not among them.
    pub dependencies: Vec<Dependency>,
}

pub struct Clang<'s> {
    pub sources: &'s mut Sources,
    child: Child,
    answers: BufReader<ChildStdout>,
    folder: PathBuf,
    misunderstanding: Option<serde_json::Error>,
    declarations: Vec<Rc<Decl>>,
    types: Vec<Rc<Type>>,
    /// Where each file begins among the sources, unless it is one that Clang made up.
    files: Vec<Option<u32>>,
    bodies: FxHashMap<DeclId, Rc<Body>>,
    layouts: FxHashMap<TypeId, Rc<Layout>>,
    /// There may be instances of the user's templates that the first outline lacked.
    pub has_instantiated: bool,
}

impl<'s> Clang<'s> {
    /// `folder` is for its temporary files.
    pub fn spawn(
        program: &Path,
        arguments: &[OsString],
        folder: &Path,
        sources: &'s mut Sources,
    ) -> std::io::Result<Clang<'s>> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(File::create(folder.join("messages"))?).spawn()?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        let (declarations, types, files, bodies, layouts, misunderstanding) = Default::default();
        let folder = folder.to_owned();
        Ok(Clang {
            sources,
            child,
            answers,
            folder,
            misunderstanding,
            declarations,
            types,
            files,
            bodies,
            layouts,
            has_instantiated: false,
        })
    }

    pub fn start(&mut self, prelude: &str, standards: &[&str]) -> Result<Event, Gone> {
        let (headers, product) = (&self.folder.join("headers"), &self.folder.join("product"));
        self.ask(Request::Start { prelude, standards, headers, product })
    }

    pub fn ask<T: DeserializeOwned>(&mut self, request: Request) -> Result<T, Gone> {
        let mut line = serde_json::to_string(&request).map_err(|_| Gone)? + "\n";
        self.child.stdin.as_mut().ok_or(Gone)?.write_all(line.as_bytes()).map_err(|_| Gone)?;
        line.clear();
        self.answers.read_line(&mut line).map_err(|_| Gone)?;
        let mut reader = serde_json::Deserializer::from_str(&line);
        reader.disable_recursion_limit();
        let reply = Reply::<T>::deserialize(&mut reader).map_err(|error| {
            self.misunderstanding = Some(error).filter(|error| !error.is_eof());
            Gone
        })?;
        self.declarations.extend(reply.declarations);
        self.types.extend(reply.types);
        for SourceFile { name, is_system } in reply.files {
            let text = std::fs::read(&name).ok();
            let file = text.and_then(|text| self.sources.add_file(name, text, is_system).ok());
            self.files.push(file.map(|file| file.start));
        }
        Ok(reply.answer)
    }

    pub fn end(mut self) -> Remains {
        drop(self.child.stdin.take());
        let status = self.child.wait();
        let read = |name: &str| std::fs::read(self.folder.join(name)).unwrap_or_default();
        let mut messages = String::from_utf8_lossy(&read("messages")).into_owned();
        if let Some(status) = status.as_ref().ok().filter(|status| status.code().is_none()) {
            messages += &format!(
                "ferry: error: Clang stopped, through a fault of Ferry's or its own ({status})"
            );
        }
        if let Some(error) = &self.misunderstanding {
            messages += &format!("ferry: error: `ferry-clang` is not this compiler's own: {error}");
        }
        let headers = read("headers");
        let dependencies = headers.split(|&byte| byte == 0).skip(1).filter_map(|entry| {
            let (kind, path) = entry.split_first()?;
            Some(Dependency { path: OsStr::from_bytes(path).into(), is_system: *kind == b's' })
        });
        let has_succeeded = status.is_ok_and(|status| status.success());
        Remains {
            has_succeeded,
            messages,
            product: read("product"),
            dependencies: dependencies.collect(),
        }
    }

    pub fn decl(&self, id: DeclId) -> Rc<Decl> {
        self.declarations[id.0].clone()
    }

    pub fn ty(&self, id: TypeId) -> Rc<Type> {
        self.types[id.0].clone()
    }

    /// The type itself, or what it refers to.
    pub fn referred(&self, id: TypeId) -> TypeId {
        Some(&self.types[id.0]).filter(|ty| ty.is_reference()).map_or(id, |ty| ty.element)
    }

    /// The type under all of an array's dimensions.
    pub fn innermost(&self, id: TypeId) -> TypeId {
        let ty = &self.types[id.0];
        if ty.kind == crate::tree::TypeKind::Array { self.innermost(ty.element) } else { id }
    }

    /// The type, and each that it points at or holds.
    pub fn chain(&self, id: TypeId) -> Vec<TypeId> {
        let next =
            |id: &TypeId| Some(&self.types[id.0]).filter(|it| it.is_derived()).map(|it| it.element);
        std::iter::successors(Some(id), next).collect()
    }

    pub fn has_variable_length(&self, id: TypeId) -> bool {
        self.chain(id).iter().any(|it| self.types[it.0].variable_length.is_some())
    }

    pub fn span(&self, at: At) -> Span {
        let span = |(file, start, end): (usize, u32, u32)| {
            self.files[file].map(|base| Span::new(base + start, base + end))
        };
        at.and_then(span).unwrap_or(Span::NONE)
    }

    pub fn body(&mut self, function: DeclId) -> Result<Rc<Body>, Gone> {
        if !self.bodies.contains_key(&function) {
            let body = self.ask(Request::Body(function))?;
            self.bodies.insert(function, body);
        }
        Ok(self.bodies[&function].clone())
    }

    pub fn layout(&mut self, record: TypeId) -> Result<Rc<Layout>, Gone> {
        let record = self.ty(record).unqualified;
        if !self.layouts.contains_key(&record) {
            let layout = self.ask(Request::Layout(record))?;
            self.layouts.insert(record, layout);
        }
        Ok(self.layouts[&record].clone())
    }

    /// `None` if the template does not suit the types.
    pub fn instantiate(&mut self, name: &str, types: &[TypeId]) -> Result<Option<DeclId>, Gone> {
        let types = Vec::from_iter(types.iter().map(|&ty| self.ty(ty).unqualified));
        self.has_instantiated = true;
        self.ask(Request::Instantiate { name: &format!("__ferry_{name}"), types: &types })
    }
}
