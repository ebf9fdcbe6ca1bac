//! A random program as a tree of the grammar's forms, which can be printed and made smaller.

use std::fmt;

use quickcheck::{Arbitrary, Gen};

use crate::grammar::Sort;

/// Below this depth every hole gets its simplest form.
const DEPTH: usize = 7;

#[derive(Clone)]
pub struct Phrase {
    sort: Sort,
    form: &'static str,
    parts: Vec<Phrase>,
}

/// For each hole of a form, its name and the text that follows it.
fn holes(form: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let name_length = |piece: &str| piece.find(|letter: char| !letter.is_ascii_lowercase()).unwrap_or(piece.len());
    form.split('$').skip(1).map(move |piece| piece.split_at(name_length(piece)))
}

impl Phrase {
    fn new(sort: Sort, form: &'static str, mut part: impl FnMut(Sort) -> Phrase) -> Phrase {
        Phrase { sort, form, parts: holes(form).map(|(name, _)| part(sort.of_hole(name))).collect() }
    }

    fn simplest(sort: Sort) -> Phrase {
        Phrase::new(sort, sort.forms()[0], Phrase::simplest)
    }

    fn random(sort: Sort, depth: usize, random: &mut Gen) -> Phrase {
        let Some(depth) = depth.checked_sub(1) else { return Phrase::simplest(sort) };
        let form = *random.choose(&sort.forms()).unwrap();
        Phrase::new(sort, form, |sort| Phrase::random(sort, depth, random))
    }

    fn descendants(&self) -> Vec<&Phrase> {
        self.parts.iter().flat_map(|part| [vec![part], part.descendants()].concat()).collect()
    }

    /// With `#` still in place of each number.
    fn text(&self) -> String {
        let start = self.form.split('$').next().unwrap_or_default().to_owned();
        holes(self.form).zip(&self.parts).fold(start, |text, ((_, after), part)| text + &part.text() + after)
    }
}

impl Arbitrary for Phrase {
    fn arbitrary(random: &mut Gen) -> Self {
        Phrase::random(Sort::PROGRAM, DEPTH, random)
    }

    /// The simplest phrase of this sort, then each one inside it, then the same with one part shrunk.
    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let simplest = (self.form != self.sort.forms()[0]).then(|| Phrase::simplest(self.sort));
        let inner: Vec<Phrase> =
            self.descendants().into_iter().filter(|inner| inner.sort == self.sort).cloned().collect();
        let whole = self.clone();
        let with_smaller_part = (0..self.parts.len()).flat_map(move |index| {
            let whole = whole.clone();
            whole.parts[index].shrink().map(move |part| {
                let mut smaller = whole.clone();
                smaller.parts[index] = part;
                smaller
            })
        });
        Box::new(simplest.into_iter().chain(inner).chain(with_smaller_part))
    }
}

impl fmt::Debug for Phrase {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.text().split('#').enumerate().try_for_each(|(number, piece)| match number {
            0 => formatter.write_str(piece),
            _ => write!(formatter, "{number}{piece}"),
        })
    }
}
