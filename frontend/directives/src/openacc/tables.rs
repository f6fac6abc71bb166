//! OpenACC's directives and clauses.

use Name::*;

use crate::grammar::{BARE, MAYBE, RAW, directives, many, once};
use crate::{ClauseRule, Constant, DataClause, Direction, Flag, Form, Leaf, Level};
use crate::{ReductionKind, Role, Setting};

directives! {
    Parallel  "parallel"   Block       Never    Some(Leaf::Compute),
    Serial    "serial"     Block       Never    Some(Leaf::Compute),
    Kernels   "kernels"    Block       Never    Some(Leaf::Kernels),
    Loop      "loop"       Loop        Never    Some(Leaf::Loop),
    Data      "data"       Block       Never    Some(Leaf::Data),
    HostData  "host data"  Block       Never    Some(Leaf::Data),
    EnterData "enter data" Alone       Never    Some(Leaf::EnterData),
    ExitData  "exit data"  Alone       Never    Some(Leaf::ExitData),
    Update    "update"     Alone       Never    Some(Leaf::Update),
    Wait      "wait"       Alone       Optional Some(Leaf::Wait),
    Cache     "cache"      Alone       Required None,
    Atomic    "atomic"     Block       Never    None,
    Init      "init"       Alone       Never    None,
    Shutdown  "shutdown"   Alone       Never    None,
    Set       "set"        Alone       Never    None,
    Declare   "declare"    Declarative Never    Some(Leaf::EnterData),
    Routine   "routine"    Declarative Optional None,
}

const COPY: Form = Form::Data(DataClause::Moves(Direction::ToFrom));
const COPY_IN: Form = Form::Data(DataClause::Moves(Direction::To));
const COPY_OUT: Form = Form::Data(DataClause::Moves(Direction::From));
const STORAGE: Form = Form::Data(DataClause::Moves(Direction::Neither));

const REGIONS: &[Name] = &[Parallel, Serial, Kernels, Data];
const HOLDERS: &[Name] = &[Parallel, Serial, Kernels, Data, Declare];
const ENTRIES: &[Name] = &[Parallel, Serial, Kernels, Data, Declare, EnterData];
const EXITS: &[Name] = &[Parallel, Serial, Kernels, Data, Declare, ExitData];
const QUEUED: &[Name] = &[Parallel, Serial, Kernels, Data, EnterData, ExitData, Update, Wait];
const TUNED: &[Name] = &[Parallel, Serial, Kernels, Loop, Data, Update, Routine];
const CONTROLS: &[Name] = &[Init, Shutdown, Set];

#[rustfmt::skip]
pub(super) const CLAUSES: &[ClauseRule<Name>] = &[
    // Data. The longer spellings are older names of the same clauses.
    many("copy", COPY, HOLDERS),
    many("pcopy", COPY, HOLDERS),
    many("present_or_copy", COPY, HOLDERS),
    many("copyin", COPY_IN, ENTRIES),
    many("pcopyin", COPY_IN, ENTRIES),
    many("present_or_copyin", COPY_IN, ENTRIES),
    many("copyout", COPY_OUT, EXITS),
    many("pcopyout", COPY_OUT, EXITS),
    many("present_or_copyout", COPY_OUT, EXITS),
    many("create", STORAGE, ENTRIES),
    many("pcreate", STORAGE, ENTRIES),
    many("present_or_create", STORAGE, ENTRIES),
    many("delete", STORAGE, &[ExitData]),
    many("device_resident", STORAGE, &[Declare]),
    many("link", STORAGE, &[Declare]),
    many("present", Form::Data(DataClause::Present), HOLDERS),
    many("no_create", Form::Data(DataClause::NoCreate), REGIONS),
    many("deviceptr", Form::List(Role::IsDevicePointer), HOLDERS),
    many("attach", Form::List(Role::Attach), &[Parallel, Serial, Kernels, Data, EnterData]),
    many("detach", Form::List(Role::Detach), &[ExitData]),
    many("use_device", Form::List(Role::UseDeviceAddress), &[HostData]),
    many("self", Form::Motion(Direction::From), &[Update]),
    many("host", Form::Motion(Direction::From), &[Update]),
    many("device", Form::Motion(Direction::To), &[Update]),
    once("finalize", Form::Flag(Flag::Finalize), &[ExitData]),
    once("if_present", Form::Flag(Flag::IfPresent), &[HostData]),
    once("if_present", BARE, &[Update]),
    once("default", Form::Keyword(&["none", "present"]), REGIONS),
    many("private", Form::Sections(Role::Private), &[Parallel, Serial, Loop]),
    many("firstprivate", Form::Sections(Role::FirstPrivate), &[Parallel, Serial]),
    many("reduction", Form::Reduction(ReductionKind::Plain), &[Parallel, Serial, Loop]),

    // Where and when.
    once("if", Form::Value(Setting::If), &[
        Parallel, Serial, Kernels, Data, HostData, EnterData, ExitData, Update, Wait, Atomic, Init,
        Shutdown, Set,
    ]),
    once("self", MAYBE, &[Parallel, Serial, Kernels]),
    once("async", Form::Queue, QUEUED),
    many("wait", Form::Wait, QUEUED),
    many("device_type", RAW, TUNED),
    many("dtype", RAW, TUNED),
    once("device_type", RAW, CONTROLS),
    once("device_num", RAW, CONTROLS),
    once("default_async", RAW, &[Set]),

    // Parallelism.
    once("num_gangs", Form::Gangs, &[Parallel, Kernels]),
    once("num_workers", Form::Value(Setting::NumWorkers), &[Parallel, Kernels]),
    once("vector_length", Form::Value(Setting::VectorLength), &[Parallel, Kernels]),
    once("gang", Form::Level(Level::Teams), &[Loop, Routine]),
    once("worker", Form::Level(Level::Threads), &[Loop, Routine]),
    once("vector", Form::Level(Level::Lanes), &[Loop, Routine]),
    once("seq", Form::Level(Level::Sequential), &[Loop, Routine]),
    once("independent", Form::Flag(Flag::Concurrent), &[Loop]),
    once("auto", BARE, &[Loop]),
    once("collapse", Form::Constant(Constant::Collapse), &[Loop]),
    once("tile", Form::Tile, &[Loop]),
    once("bind", RAW, &[Routine]),
    once("nohost", BARE, &[Routine]),

    once("read", BARE, &[Atomic]),
    once("write", BARE, &[Atomic]),
    once("update", BARE, &[Atomic]),
    once("capture", BARE, &[Atomic]),
];

pub(super) const EXCLUSIVE: &[(Name, &[&str])] = &[
    (Loop, &["seq", "independent", "auto"]),
    (Loop, &["seq", "gang"]),
    (Loop, &["seq", "worker"]),
    (Loop, &["seq", "vector"]),
    (Routine, &["gang", "worker", "vector", "seq"]),
    (Atomic, &["read", "write", "update", "capture"]),
];

pub(super) const REQUIRED: &[(Name, Option<&str>, &[&str])] = &[
    (HostData, None, &["use_device"]),
    (Update, None, &["self", "host", "device"]),
    (ExitData, None, &["copyout", "delete", "detach"]),
    (Set, None, &["default_async", "device_num", "device_type"]),
];
