//! The statements that connect, position and ask about files.

use hir::{Expr, rt};

use super::transfer::Direction;
use super::{EDITING_MODES, Mode, Specifiers, Statement};
use crate::Result;
use crate::ast;
use crate::lower::{Lowering, Type, Value};

const STATUS: Mode = ("status", rt::_FortranAioSetStatus);

const CONNECTION_MODES: [Mode; 9] = [
    ("file", rt::_FortranAioSetFile),
    ("access", rt::_FortranAioSetAccess),
    ("action", rt::_FortranAioSetAction),
    ("carriagecontrol", rt::_FortranAioSetCarriagecontrol),
    ("convert", rt::_FortranAioSetConvert),
    ("encoding", rt::_FortranAioSetEncoding),
    ("form", rt::_FortranAioSetForm),
    ("position", rt::_FortranAioSetPosition),
    STATUS,
];

const TEXT_INQUIRIES: &str = "access action asynchronous blank carriagecontrol convert decimal delim direct encoding \
    form formatted name pad position read readwrite round sequential sign stream unformatted write";
const LOGICAL_INQUIRIES: &str = "exist named opened pending";
const INTEGER_INQUIRIES: &str = "nextrec number pos recl size";

/// The runtime knows an inquiry by its name, read as a number in base 26 with a leading 1.
fn keyword_number(name: &str) -> Expr {
    let number = name
        .bytes()
        .fold(1_u64, |number, letter| number.wrapping_mul(26).wrapping_add((letter - b'a').into()));
    Expr::int(number, hir::Type::U64)
}

impl Lowering {
    fn take_unit(&mut self, specifiers: &mut Specifiers) -> Result<Expr> {
        let Some(unit) = specifiers.take("unit") else {
            return Err(self.error(specifiers.span, "this statement needs a unit"));
        };
        self.expr(unit).and_then(|value| self.unit_number(value, unit.span))
    }

    /// Every statement but `read`, `write` and `inquire`.
    pub(super) fn file_statement(&mut self, specifiers: &mut Specifiers) -> Result<Statement> {
        let new_unit = if specifiers.verb == "open" { specifiers.take("newunit") } else { None };
        let mut arguments =
            if new_unit.is_some() { Vec::new() } else { vec![self.take_unit(specifiers)?] };
        let function = match specifiers.verb {
            "open" if new_unit.is_some() => *rt::_FortranAioBeginOpenNewUnit,
            "open" => *rt::_FortranAioBeginOpenUnit,
            "close" => *rt::_FortranAioBeginClose,
            "rewind" => *rt::_FortranAioBeginRewind,
            "backspace" => *rt::_FortranAioBeginBackspace,
            "flush" => *rt::_FortranAioBeginFlush,
            "wait" => match specifiers.take("id") {
                Some(id) => {
                    arguments.push(self.integer(id)?.convert(hir::Type::I32));
                    *rt::_FortranAioBeginWait
                }
                None => *rt::_FortranAioBeginWaitAll,
            },
            _ => *rt::_FortranAioBeginEndfile,
        };
        let (mut unit, has_delimiter) = (arguments.first().cloned(), specifiers.has("delim"));
        let statement = self.begin_io(function, arguments, specifiers);
        if specifiers.verb == "close" {
            self.set_modes(&statement, specifiers, &[STATUS])?;
        } else if specifiers.verb == "open" {
            self.set_modes(&statement, specifiers, &CONNECTION_MODES)?;
            self.set_modes(&statement, specifiers, &EDITING_MODES)?;
            self.set_number(&statement, specifiers.take("recl"), rt::_FortranAioSetRecl)?;
        }
        if let Some(variable) = new_unit {
            let number = self.define(Expr::i32(-1));
            self.io_step(
                &statement,
                *rt::_FortranAioGetNewUnit,
                [number.clone().address(), Expr::i32(4)],
            );
            unit = Some(number.clone().load());
            self.while_well(&statement, |this| this.store_integer(variable, number.load()))?;
        }
        if let Some(unit) = unit.filter(|_| has_delimiter || specifiers.verb == "close") {
            let note = self.states_delimiter(unit).assign(Expr::bool(has_delimiter));
            self.while_well(&statement, |this| {
                this.emit(note);
                Ok(())
            })?;
        }
        Ok(statement)
    }

    pub(super) fn inquire(
        &mut self,
        specifiers: &mut Specifiers,
        items: &[ast::Expr],
    ) -> Result<Statement> {
        if let Some(variable) = specifiers.take("iolength") {
            let statement =
                self.begin_io(*rt::_FortranAioBeginInquireIoLength, Vec::new(), specifiers);
            self.transfer_items(
                &statement,
                items,
                Direction { is_input: false, is_formatted: false },
            )?;
            let length = self.io_call(&statement, *rt::_FortranAioGetIoLength, []);
            return self.store_integer(variable, length).map(|()| statement);
        }
        let (function, arguments) = match specifiers.take("file") {
            Some(file) => (*rt::_FortranAioBeginInquireFile, self.text_value(file)?.into()),
            None => (*rt::_FortranAioBeginInquireUnit, vec![self.take_unit(specifiers)?]),
        };
        let statement = self.begin_io(function, arguments, specifiers);
        // No transfer is ever pending, so it does not matter which one is asked about.
        specifiers.take("id").map(|id| self.integer(id)).transpose()?;
        let mut asked = |names: &'static str| {
            Vec::from_iter(
                names
                    .split_whitespace()
                    .filter_map(|name| Some((keyword_number(name), specifiers.take(name)?))),
            )
        };
        for (keyword, variable) in asked(TEXT_INQUIRIES) {
            let [address, length] = self.text_variable(variable)?;
            self.io_step(&statement, *rt::_FortranAioInquireCharacter, [keyword, address, length]);
        }
        for (keyword, variable) in asked(LOGICAL_INQUIRIES) {
            let (target, answer) = (self.variable(variable)?, self.define(Expr::bool(false)));
            let target =
                self.checked_scalar(target, Type::is_logical, "a logical variable", variable.span)?;
            self.io_step(
                &statement,
                *rt::_FortranAioInquireLogical,
                [keyword, answer.clone().address()],
            );
            self.assign(&target, Value::of(target.ty, answer.load()), variable.span)?;
        }
        for (keyword, variable) in asked(INTEGER_INQUIRIES) {
            let answer = self.define(Expr::i64(-1));
            self.io_step(
                &statement,
                *rt::_FortranAioInquireInteger64,
                [keyword, answer.clone().address(), Expr::i32(8)],
            );
            self.store_integer(variable, answer.load())?;
        }
        Ok(statement)
    }
}
