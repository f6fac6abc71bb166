//! Reads the clauses that only OpenACC has.

use super::Reader;
use crate::{
    ClauseKind, Constant, DataClause, Direction, ItemKind, Language, Level, Map, MapModifiers,
    Phrase, Result, Schedule, ScheduleKind, Setting, Wanted,
};

/// `acc_async_noval`.
const DEFAULT_QUEUE: i64 = -1;

const GANG_DIMENSIONS: usize = 3;

/// What follows `label:`, or `None` if the phrase does not begin so.
fn labelled<'t>(phrase: Phrase<'t>, label: &str) -> Option<Phrase<'t>> {
    (phrase.first() == label && phrase.skip(1).first() == ":").then(|| phrase.skip(2))
}

impl<L: Language> Reader<'_, L> {
    pub(super) fn data(&mut self, clause: DataClause, argument: Phrase) -> Result<()> {
        let mut modifiers = MapModifiers {
            present: clause == DataClause::Present,
            optional: clause == DataClause::NoCreate,
            ..MapModifiers::default()
        };
        let direction = match clause {
            DataClause::Moves(direction) => direction,
            _ => Direction::Neither,
        };
        let (words, list) = argument.modifiers();
        for word in words {
            let allowed = match direction {
                Direction::To => "readonly",
                _ if self.name.ends_with("create") && !modifiers.optional
                    || direction == Direction::From =>
                {
                    "zero"
                }
                _ => return Err(self.error(word, format!("`{}` takes no modifier", self.name))),
            };
            modifiers.zero = self.choose(word, &[(allowed, allowed == "zero")])?;
        }
        self.each_item(list, ItemKind::Locator, |_, item| {
            Ok(ClauseKind::Map(Map {
                item,
                direction,
                modifiers,
                mapper: None,
                iterators: Vec::new(),
            }))
        })
    }

    pub(super) fn queue(&mut self, argument: Phrase) -> Result<()> {
        let queue = match argument.is_empty() {
            true => self.language.integer(DEFAULT_QUEUE),
            false => self.language.expression(argument, Wanted::Integer)?,
        };
        self.push(ClauseKind::Value(Setting::Async, queue));
        Ok(())
    }

    /// `[devnum: device :] [queues:] list`.
    pub(super) fn wait(&mut self, mut argument: Phrase) -> Result<()> {
        let mut device = None;
        if let Some(rest) = labelled(argument, "devnum") {
            let (number, after) = rest.split_once(":").unwrap_or((rest, rest.take(0)));
            (device, argument) = (Some(self.language.expression(number, Wanted::Integer)?), after);
        }
        let list = labelled(argument, "queues").unwrap_or(argument);
        let list = if argument.is_empty() { Vec::new() } else { list.split(",") };
        let queues = list.into_iter().map(|queue| self.language.expression(queue, Wanted::Integer));
        let queues = queues.collect::<Result<_>>()?;
        self.push(ClauseKind::Wait { device, queues });
        Ok(())
    }

    pub(super) fn gangs(&mut self, argument: Phrase) -> Result<()> {
        let counts = argument.split(",");
        if let Some(&extra) = counts.get(GANG_DIMENSIONS) {
            return Err(self.error(extra, "gangs have at most three dimensions"));
        }
        counts.into_iter().try_for_each(|count| self.value(Setting::NumTeams, count))
    }

    pub(super) fn level(&mut self, level: Level, argument: Phrase) -> Result<()> {
        self.push(ClauseKind::Level(level));
        let (label, setting) = match level {
            _ if argument.is_empty() => return Ok(()),
            Level::Teams => ("num", Setting::NumTeams),
            Level::Threads => ("num", Setting::NumWorkers),
            Level::Lanes => ("length", Setting::VectorLength),
            Level::Sequential => return Err(self.error(argument, "no argument belongs here")),
        };
        for part in argument.split(",") {
            match (level, labelled(part, "dim"), labelled(part, "static")) {
                (Level::Teams, Some(dimension), _) => {
                    let number = self.count(1, dimension)?;
                    if number as usize > GANG_DIMENSIONS {
                        return Err(self.error(dimension, "gangs have at most three dimensions"));
                    }
                    self.push(ClauseKind::Constant(Constant::Dimension, number));
                }
                (Level::Teams, _, Some(size)) => {
                    let chunk = (size.first() != "*" || size.len() > 1)
                        .then(|| self.at_least(1, size))
                        .transpose()?;
                    self.push(ClauseKind::Schedule(Schedule {
                        kind: ScheduleKind::Static,
                        chunk,
                        monotonic: None,
                    }));
                }
                _ => self.value(setting, labelled(part, label).unwrap_or(part))?,
            }
        }
        Ok(())
    }

    /// The first size is the innermost loop's.
    pub(super) fn tile(&mut self, argument: Phrase) -> Result<()> {
        let size = |size: Phrase| match (size.first(), size.len()) {
            ("*", 1) => Ok(self.language.integer(0)),
            _ => self.at_least(1, size),
        };
        let sizes = argument.split(",").into_iter().rev().map(size).collect::<Result<_>>()?;
        self.push(ClauseKind::Sizes(sizes));
        Ok(())
    }
}
