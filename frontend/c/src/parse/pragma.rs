//! Gathers a pragma's tokens. Only `#pragma pack` takes effect here, as it follows the text's order.

use preprocess::{Name, Token, TokenKind};

use super::Parser;
use crate::ast::Pragma;
use crate::literal::{self, Literal};

impl Parser<'_> {
    pub(super) fn pragma(&mut self) -> Pragma {
        let start = self.advance().span;
        let first = self.position;
        while !matches!(self.peek().kind, TokenKind::PragmaEnd | TokenKind::End) {
            self.advance();
        }
        let pragma =
            Pragma { tokens: self.tokens[first..self.position].to_vec(), span: self.since(start) };
        self.advance();
        if pragma.word(0, self.names) == "pack" {
            self.pack(&pragma.tokens[1..]);
        }
        pragma
    }

    fn pack(&mut self, tokens: &[Token]) {
        let mut words = tokens.iter().filter(|token| token.is_word());
        let action = words.next().map(|&token| self.text(token));
        let label = words.next().map(|token| token.name);
        let packing = &mut self.packing;
        match action {
            Some("push") => packing.saved.push((label, packing.current)),
            Some("pop") => {
                let is_wanted = |(name, _): &(Option<Name>, _)| label.is_none() || *name == label;
                if let Some(position) = packing.saved.iter().rposition(is_wanted) {
                    packing.current = packing.saved[position].1;
                    packing.saved.truncate(position);
                }
            }
            Some(_) => {}
            None => packing.current = None,
        }
        if let Some(&number) = tokens.iter().find(|token| token.kind == TokenKind::Number) {
            match literal::number(self.text(number)) {
                Ok(Literal::Integer(bytes @ (0 | 1 | 2 | 4 | 8 | 16), _)) => {
                    self.packing.current = Some(bytes as u32).filter(|&bytes| bytes > 0);
                }
                _ => _ = self.error(number.span, "`#pragma pack` takes 1, 2, 4, 8 or 16"),
            }
        }
    }
}
