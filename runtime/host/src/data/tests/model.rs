//! Random constructs over one array of words, against the specification's rules written out word
//! by word. It covers what a compiler never emits: any overlaps, in any order, errors included.

use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

/// The first words are pointers to the start of the array, and the others are numbers.
const POINTERS: usize = 6;
const WORDS: usize = 64;

#[derive(Clone, Debug)]
struct Clause {
    words: Range<usize>,
    flags: MapFlags,
    /// The pointer through which the section is written.
    pointer: Option<usize>,
}

#[derive(Clone, Debug)]
enum Step {
    Enter(Vec<Clause>),
    Exit(Vec<Clause>),
    Update(Vec<Clause>, MapFlags),
    /// The host and the device each write new values to all their numbers.
    Compute,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Word {
    Undefined,
    Value(u64),
    Attached(u64),
}

struct Storage {
    words: Range<usize>,
    /// Dynamic, then structured.
    counts: [u32; 2],
}

struct Model {
    host: [Word; WORDS],
    device: [Word; WORDS],
    storages: Vec<Storage>,
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Model {
    fn is_present(&self, word: usize) -> bool {
        self.storages.iter().any(|storage| storage.words.contains(&word))
    }

    fn is_whole(&self, words: &Range<usize>) -> bool {
        self.storages.iter().any(|s| s.words.start <= words.start && words.end <= s.words.end)
    }

    fn is_partial(&self, words: &Range<usize>) -> bool {
        !self.is_whole(words) && words.clone().any(|word| self.is_present(word))
    }

    fn lacks(&self, clause: &Clause) -> bool {
        clause.flags.contains(MapFlags::PRESENT) && !self.is_whole(&clause.words)
    }

    fn assign(&mut self, word: usize, direction: MapFlags) {
        match self.device[word] {
            Word::Attached(_) => {}
            _ if !self.is_present(word) => {}
            _ if direction == TO => self.device[word] = self.host[word],
            value => self.host[word] = value,
        }
    }

    /// Applies `change` once to each count that the clauses name.
    fn count(&mut self, clauses: &[Clause], change: impl Fn(u32, bool) -> u32) {
        for storage in &mut self.storages {
            for (count, held) in storage.counts.iter_mut().zip([false, true]) {
                let naming = clauses.iter().filter(|clause| {
                    overlap(&clause.words, &storage.words)
                        && clause.flags.contains(MapFlags::HOLD) == held
                });
                let flags = naming.map(|clause| clause.flags).reduce(MapFlags::union);
                *count =
                    flags.map_or(*count, |flags| change(*count, flags.contains(MapFlags::DELETE)));
            }
        }
    }

    /// `pointer_to` gives the device's value of a pointer that is attached through a word.
    fn enter(&mut self, clauses: &[Clause], pointer_to: impl Fn(usize) -> u64) -> bool {
        if clauses.iter().any(|clause| self.is_partial(&clause.words) || self.lacks(clause)) {
            return false;
        }
        let is_new: Vec<bool> = (0..WORDS).map(|word| !self.is_present(word)).collect();
        for clause in clauses.iter().filter(|clause| is_new[clause.words.start]) {
            let joined =
                self.storages.extract_if(.., |storage| overlap(&storage.words, &clause.words));
            let words = joined.fold(clause.words.clone(), |all, Storage { words, .. }| {
                all.start.min(words.start)..all.end.max(words.end)
            });
            self.device[words.clone()].fill(Word::Undefined);
            self.storages.push(Storage { words, counts: [0, 0] });
        }
        self.count(clauses, |count, _| count + 1);
        for clause in clauses.iter().filter(|clause| clause.flags.contains(TO)) {
            if is_new[clause.words.start] || clause.flags.contains(MapFlags::ALWAYS) {
                clause.words.clone().for_each(|word| self.assign(word, TO));
            }
        }
        for clause in clauses {
            if let Some(pointer) = clause.pointer
                && self.is_present(pointer)
                && (is_new[pointer] || is_new[clause.words.start])
            {
                self.device[pointer] = Word::Attached(pointer_to(clause.words.start));
            }
        }
        true
    }

    fn exit(&mut self, clauses: &[Clause]) -> bool {
        let overreaches =
            |clause: &Clause| clause.flags.contains(FROM) && self.is_partial(&clause.words);
        if clauses.iter().any(|clause| overreaches(clause) || self.lacks(clause)) {
            return false;
        }
        self.count(clauses, |count, deletes| if deletes { 0 } else { count.saturating_sub(1) });
        for clause in clauses.iter().filter(|clause| clause.flags.contains(FROM)) {
            let dies = |storage: &Storage| {
                overlap(&storage.words, &clause.words) && storage.counts == [0, 0]
            };
            if clause.flags.contains(MapFlags::ALWAYS) || self.storages.iter().any(dies) {
                clause.words.clone().for_each(|word| self.assign(word, FROM));
            }
        }
        self.storages.retain(|storage| storage.counts != [0, 0]);
        true
    }

    fn update(&mut self, clauses: &[Clause], direction: MapFlags) -> bool {
        let is_valid = !clauses.iter().any(|clause| self.lacks(clause));
        for word in clauses.iter().filter(|_| is_valid).flat_map(|clause| clause.words.clone()) {
            self.assign(word, direction);
        }
        is_valid
    }
}

fn clauses() -> impl Strategy<Value = Vec<Clause>> {
    let flag =
        |flag, odds| prop::bool::weighted(odds).prop_map(move |on| if on { flag } else { ALLOC });
    let flags = [
        flag(TO, 0.7),
        flag(FROM, 0.5),
        flag(MapFlags::ALWAYS, 0.2),
        flag(MapFlags::HOLD, 0.15),
        flag(MapFlags::DELETE, 0.1),
        flag(MapFlags::PRESENT, 0.02),
    ];
    let start = prop_oneof![1 => 0..POINTERS, 3 => 0..WORDS];
    let length = prop_oneof![4 => Just(1), 1 => 1..12usize];
    let clause = (start, length, flags, prop::option::of(0..POINTERS)).prop_map(
        |(start, length, flags, pointer)| Clause {
            words: start..(start + length).min(WORDS),
            flags: flags.into_iter().collect(),
            pointer,
        },
    );
    // A long list makes mappings that share a block.
    prop_oneof![9 => vec(clause.clone(), 1..5), 1 => vec(clause, 30..40)]
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        3 => clauses().prop_map(Step::Enter),
        2 => clauses().prop_map(Step::Exit),
        2 => (clauses(), prop_oneof![Just(TO), Just(FROM)]).prop_map(|(list, way)| Step::Update(list, way)),
        2 => Just(Step::Compute),
    ];
    vec(step, 1..40)
}

fn items(host: &mut [u64], clauses: &[Clause], adjust: impl Fn(MapFlags) -> MapFlags) -> Vec<Item> {
    let mut items = Vec::new();
    for Clause { words, flags, pointer } in clauses {
        let data = item(&mut host[words.clone()], adjust(*flags));
        let base = pointer.map(|pointer| &raw const host[pointer] as u64);
        items.extend(base.map(|base| Item { base, size: 8, flags: MapFlags::ATTACH, ..data }));
        items.push(data);
    }
    items
}

fn run(rig: &Rig, steps: Vec<Step>) {
    let mut host = vec![0u64; WORDS];
    let start = host.as_ptr();
    let mut model = Model {
        host: [Word::Undefined; WORDS],
        device: [Word::Undefined; WORDS],
        storages: vec![],
    };
    let on_device = |word: usize| rig.on_device(start.wrapping_add(word));
    let all = |flags| Clause { words: 0..WORDS, flags: flags | MapFlags::DELETE, pointer: None };
    let last = Step::Exit(vec![all(ALLOC), all(MapFlags::HOLD)]);

    for (round, step) in (1..).zip([Step::Compute].into_iter().chain(steps).chain([last])) {
        match &step {
            Step::Enter(clauses) => {
                let succeeded = rig.enter(&items(&mut host, clauses, |flags| flags)).is_ok();
                let pointer_to = |word| on_device(word).unwrap().wrapping_sub(word) as u64;
                assert_eq!(succeeded, model.enter(clauses, pointer_to));
            }
            Step::Exit(clauses) => {
                assert_eq!(
                    rig.exit(&items(&mut host, clauses, |flags| flags)).is_ok(),
                    model.exit(clauses)
                );
            }
            Step::Update(clauses, direction) => {
                let items =
                    items(&mut host, clauses, |flags| flags & MapFlags::PRESENT | *direction);
                assert_eq!(rig.update(&items).is_ok(), model.update(clauses, *direction));
            }
            Step::Compute => {
                for (word, number) in host.iter_mut().enumerate().skip(POINTERS) {
                    let value = (round << 8 | word as u64) * 0x0001_0001_0001_0001;
                    (*number, model.host[word]) = (value, Word::Value(value));
                    model.device[word] = Word::Value(!value);
                    // SAFETY: the word is mapped.
                    on_device(word).inspect(|copy| unsafe { copy.write(!value) });
                }
            }
        }
        compare(&model, &host, on_device);
        // A pointer that was never attached may come back undefined, and the program resets it.
        host[..POINTERS].fill(start as u64);
        model.host[..POINTERS].fill(Word::Value(start as u64));
    }
    assert!(rig.is_empty());
}

fn compare(model: &Model, host: &[u64], on_device: impl Fn(usize) -> Option<*mut u64>) {
    let agrees = |expected, found| match expected {
        Word::Undefined => true,
        Word::Value(value) | Word::Attached(value) => value == found,
    };
    for (word, &value) in host.iter().enumerate() {
        assert!(agrees(model.host[word], value), "host word {word}");
        assert_eq!(on_device(word).is_some(), model.is_present(word), "presence of word {word}");
        // SAFETY: the word is mapped.
        let copy = on_device(word).map(|copy| unsafe { copy.read() });
        assert!(copy.is_none_or(|copy| agrees(model.device[word], copy)), "device word {word}");
    }
}

#[test]
fn random_constructs_follow_the_specification() {
    let cases = scale("FERRY_TEST_CASES", 100);
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&steps(), |steps| {
        run(&Rig::new(), steps);
        Ok(())
    });
    outcome.unwrap();
}
