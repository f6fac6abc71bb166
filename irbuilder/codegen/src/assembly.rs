//! GNU inline assembly for x86-64, restated in LLVM's syntax for templates and constraints.

use hir::{Assembly, Expr, ExprKind, Place, Type};
use inkwell::attributes::AttributeLoc;
use inkwell::values::InstructionOpcode;

use crate::expr::Operand;
use crate::generator::Generator;
use crate::ir::{Address, Ty, Value, instruction};
use crate::place::Location;

/// GCC takes any assembly to change these.
const ALWAYS_CLOBBERED: [&str; 3] = ["dirflag", "fpsr", "flags"];

/// One of GCC's constraints.
struct Constraint {
    /// The choices in LLVM's spelling, memory apart.
    registers: String,
    allows_memory: bool,
    is_read: bool,
    is_early: bool,
}

impl Constraint {
    fn parse(text: &str) -> Constraint {
        let mut constraint = Constraint {
            registers: String::new(),
            allows_memory: false,
            is_read: text.contains('+'),
            is_early: text.contains('&'),
        };
        // Any one of several alternatives is correct, provided that all operands take the same.
        let first = text.split(',').next().unwrap_or_default();
        let mut letters = first.chars().filter(|letter| !"=+&%*?! \t".contains(*letter));
        let registers = &mut constraint.registers;
        while let Some(letter) = letters.next() {
            match letter {
                'a' | 'b' | 'c' | 'd' => registers.extend(['{', letter, 'x', '}']),
                'S' => registers.push_str("{si}"),
                'D' => registers.push_str("{di}"),
                't' => registers.push_str("{st}"),
                'u' => registers.push_str("{st(1)}"),
                'm' | 'o' | 'V' | '<' | '>' => constraint.allows_memory = true,
                'g' | 'X' => {
                    registers.push_str("ir");
                    constraint.allows_memory = true;
                }
                '{' => {
                    registers.push('{');
                    registers
                        .extend(letters.by_ref().take_while(|&letter| letter != '}').chain(['}']));
                }
                'Y' => registers.extend(['^', 'Y'].into_iter().chain(letters.next())),
                '@' => registers.extend("{@".chars().chain(&mut letters).chain(['}'])),
                other => registers.push(other),
            }
        }
        constraint
    }
}

/// GCC's template in LLVM's syntax. `None` if it names an operand that does not exist.
fn template(assembly: &Assembly) -> Option<String> {
    if !assembly.is_extended {
        return Some(assembly.template.replace('$', "$$"));
    }
    let (mut text, mut rest) = (String::new(), assembly.template.chars().peekable());
    while let Some(next) = rest.next() {
        match next {
            '$' => text.push_str("$$"),
            '{' => text.push_str("$("),
            '|' => text.push_str("$|"),
            '}' => text.push_str("$)"),
            '%' => match rest.next_if(|escaped| "%{|}=".contains(*escaped)) {
                Some('=') => text.push_str("${:uid}"),
                Some(escaped) => text.push(escaped),
                None => {
                    let modifier = rest.next_if(char::is_ascii_alphabetic);
                    let digits: String =
                        std::iter::from_fn(|| rest.next_if(char::is_ascii_digit)).collect();
                    let count = assembly.outputs.len() + assembly.inputs.len();
                    let number = digits.parse::<usize>().ok().filter(|&number| number < count)?;
                    text.push_str(&match modifier {
                        Some(modifier) => format!("${{{number}:{modifier}}}"),
                        None => format!("${{{number}}}"),
                    });
                }
            },
            other => text.push(other),
        }
    }
    Some(text)
}

/// The operands of the call that stands for some assembly.
#[derive(Default)]
struct Operands<'p, 'ctx> {
    constraints: Vec<String>,
    arguments: Vec<Value<'ctx>>,
    /// The arguments that are addresses of operands, with the types of those.
    in_memory: Vec<(u32, Ty<'ctx>)>,
    /// The outputs in registers, by their number.
    results: Vec<(usize, Ty<'ctx>, &'p Place, Location<'ctx>)>,
}

impl<'ctx> Operands<'_, 'ctx> {
    fn add_value(&mut self, constraint: String, value: Value<'ctx>) {
        self.constraints.push(constraint);
        self.arguments.push(value);
    }

    fn add_memory(&mut self, constraint: &str, address: Address<'ctx>, ty: Ty<'ctx>) {
        self.in_memory.push((self.arguments.len() as u32, ty));
        self.add_value(constraint.to_owned(), address.value());
    }
}

impl<'ctx> Generator<'_, 'ctx> {
    pub fn assembly(&mut self, assembly: &Assembly) {
        let is_barrier = assembly.template.trim().is_empty() && assembly.outputs.is_empty();
        if self.is_gpu() && !is_barrier {
            let place = self.sources.locate(self.frame.span);
            let place = place.map_or(String::new(), |at| format!(" at {}:{}", at.file, at.line));
            let reason = self.text(&format!("x86 assembly{place}"));
            self.call_library(*hir::rt::__ferry_unavailable, &[reason.into()]);
            return;
        }
        let Some(template) = template(assembly) else {
            return self.error("the assembly refers to an operand that it does not have");
        };
        let Some(mut operands) = self.assembly_operands(assembly) else { return };
        if self.is_gpu() {
            operands =
                Operands { constraints: vec!["~{memory}".to_owned()], ..Operands::default() };
        }
        let types: Vec<_> = operands.results.iter().map(|&(_, ty, ..)| ty).collect();
        let ty = self.ir.type_of_call(self.ir.results_type(&types), &operands.arguments);
        let has_effects = assembly.is_volatile || assembly.outputs.is_empty();
        let constraints = operands.constraints.join(",");
        let code = self.ir.context.create_inline_asm(
            ty,
            template,
            constraints,
            has_effects,
            false,
            None,
            false,
        );
        let call = self.ir.call(ty, code, &operands.arguments);
        for (position, ty) in operands.in_memory {
            call.add_attribute(
                AttributeLoc::Param(position),
                self.ir.type_attribute("elementtype", ty),
            );
        }
        // LLVM hands this number back with any error in the assembly.
        let offset = self.ir.i64(self.sources.site(self.frame.span).start.into());
        let outcome = call.try_as_basic_value();
        let statement = outcome.basic().map_or_else(|| outcome.unwrap_instruction(), instruction);
        self.ir.annotate(statement, "srcloc", self.ir.node(&[offset.into()]));
        let Some(returned) = outcome.basic() else { return };
        for (value, (_, _, place, location)) in
            self.ir.results(returned, types.len()).into_iter().zip(operands.results)
        {
            let copy = self.temporary(&place.ty);
            self.ir.store(value, copy);
            let value = self.read(&place.ty, copy.into());
            self.write(value, &place.ty, location);
        }
    }

    /// The type of a register that can hold a value of this type.
    fn register_type(&self, ty: &Type) -> Option<Ty<'ctx>> {
        match ty {
            _ if !ty.is_aggregate() && !matches!(ty, Type::Complex(_)) => {
                Some(self.memory_type(ty))
            }
            _ => self
                .hir
                .size_of(ty)
                .filter(|size| matches!(size, 1 | 2 | 4 | 8))
                .map(|size| self.ir.int_type(8 * size)),
        }
    }

    /// Whether an operand goes in a register, of which type; `Err` if it can go nowhere.
    fn placement(&mut self, constraint: &Constraint, ty: &Type) -> Result<Option<Ty<'ctx>>, ()> {
        match self.register_type(ty).filter(|_| !constraint.registers.is_empty()) {
            None if !constraint.allows_memory => {
                self.error("an operand of the assembly does not fit its constraint");
                Err(())
            }
            register => Ok(register),
        }
    }

    fn assembly_operands<'p>(&mut self, assembly: &'p Assembly) -> Option<Operands<'p, 'ctx>> {
        let mut operands = Operands::default();
        let mut also_read = Vec::new();
        for (number, (text, place)) in assembly.outputs.iter().enumerate() {
            let (constraint, location) = (Constraint::parse(text), self.locate(place));
            let register = self.placement(&constraint, &place.ty).ok()?;
            match register {
                Some(ty) => {
                    let early = if constraint.is_early { "&" } else { "" };
                    let registers = constraint.registers.replace("ir", "r");
                    operands.constraints.push(format!("={early}{registers}"));
                    operands.results.push((number, ty, place, location));
                }
                None => operands.add_memory("=*m", location.address, self.memory_type(&place.ty)),
            }
            also_read.extend(constraint.is_read.then_some((number, register, place, location)));
        }
        for (text, input) in &assembly.inputs {
            self.assembly_input(Constraint::parse(text), input, &mut operands)?;
        }
        for (number, register, place, location) in also_read {
            match register {
                Some(ty) => {
                    let value = self.read(&place.ty, location);
                    operands.add_value(number.to_string(), self.in_register(value, &place.ty, ty));
                }
                None => operands.add_memory("*m", location.address, self.memory_type(&place.ty)),
            }
        }
        let clobbers = assembly.clobbers.iter().map(|name| name.trim_start_matches('%'));
        operands
            .constraints
            .extend(clobbers.chain(ALWAYS_CLOBBERED).map(|name| format!("~{{{name}}}")));
        Some(operands)
    }

    fn assembly_input(
        &mut self,
        constraint: Constraint,
        input: &Expr,
        operands: &mut Operands<'_, 'ctx>,
    ) -> Option<()> {
        let Some(ty) = self.placement(&constraint, &input.ty).ok()? else {
            let address = match &input.kind {
                ExprKind::Load(place) => self.locate(place).address,
                _ => {
                    let value = self.evaluate(input);
                    self.spill(value, &input.ty)
                }
            };
            operands.add_memory("*m", address, self.memory_type(&input.ty));
            return Some(());
        };
        let value = self.evaluate(input);
        let mut value = self.in_register(value, &input.ty, ty);
        if let Ok(number) = constraint.registers.parse::<usize>() {
            let Some(&(_, shared, ..)) = operands.results.iter().find(|result| result.0 == number)
            else {
                self.error("an input of the assembly is tied to no output in a register");
                return None;
            };
            if shared.is_int_type() && value.is_pointer_value() {
                value = self.ir.cast(InstructionOpcode::PtrToInt, value, shared);
            } else if shared.is_int_type() && value.is_int_value() {
                value = self.ir.resize(value, shared, input.ty.is_signed());
            }
        }
        operands.add_value(constraint.registers, value);
        Some(())
    }

    fn in_register(&mut self, value: Operand<'ctx>, ty: &Type, register: Ty<'ctx>) -> Value<'ctx> {
        match value {
            Operand::Scalar(value) if value.get_type() == register => value,
            _ => {
                let copy = self.spill(value, ty);
                self.ir.load(register, copy)
            }
        }
    }
}
