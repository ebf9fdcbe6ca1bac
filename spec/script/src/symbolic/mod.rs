//! Readings of the clock and random draws, as symbolic numbers (King, *Symbolic Execution and Program Testing*, 1976).
//!
//! A symbolic number is a linear [`Form`] over variables that the host's [`Oracle`] owns. Linear arithmetic keeps the form.
//! A comparison asks the oracle, which forks the run if both answers are possible. Anything else gives a *vague* value,
//! which a state's identity leaves out and a printed line shows as a hole. If the program then looks at that, its place is
//! noted in [`Uses`], and the search starts again: this time the place asks the oracle for a value.
//!
//! | File | Holds |
//! | --- | --- |
//! | `form.rs` | linear forms |
//! | `uses.rs` | what is known of each place |
//! | `numbers.rs` | operators and `Math` |
//! | `signs.rs` | what is known of a vague time |
//! | `text.rs` | numbers that become text, and ids |
//! | `dates.rs` | the text of a date |
//! | `bytes.rs` | typed arrays that hold draws |

mod bytes;
mod dates;
mod form;
mod numbers;
mod signs;
mod text;
mod uses;

use std::cmp::Ordering;
use std::sync::Arc;

pub use form::{Atom, Form};
pub(crate) use form::{VARIABLE, hash_variable};
use num_bigint::BigInt;
use num_traits::FromPrimitive;
pub(crate) use numbers::{BUILT_IN, Rounding};
pub(crate) use signs::{Answer, Sign, is_vague_time};
pub(crate) use text::{ASSUMPTION, Chance};
pub use uses::Uses;
pub(crate) use uses::{Tag, Unknowns, Use};

use crate::heap::Cell;
use crate::{Origin, Ref, Site, Value, Vm};

/// What knows the values that the variables may have. A method that takes a place may fork the run, and then holds the
/// variables to its answer. All that it does must depend only on the state's identity, except for an estimate.
pub trait Oracle {
    /// Whether the form is below 0, or also at 0.
    fn is_negative(&mut self, form: &Form, or_zero: bool, at: Site) -> bool;
    fn sign(&mut self, form: &Form, at: Site) -> Ordering;
    fn is_zero(&mut self, form: &Form, at: Site) -> bool;
    /// One value. If the caller looks only at its remainder by a `period`, fewer need be tried.
    fn value(&mut self, form: &Form, period: Option<f64>, at: Site) -> f64;
    /// One value, which nothing may depend on.
    fn estimate(&mut self, form: &Form) -> f64;
    /// No value lies outside these.
    fn bounds(&mut self, form: &Form) -> (f64, f64);
    /// At most how many values it has.
    fn count(&mut self, form: &Form) -> f64;
    fn is_whole(&mut self, form: &Form) -> bool;
    /// Whether it is a time that has been rounded to more than milliseconds.
    fn is_coarse(&mut self, form: &Form) -> bool;
    fn floor(&mut self, form: &Form) -> Option<Form>;
    /// A number to stand for it in text. Two such compare as their forms do.
    fn spell(&mut self, form: &Form, at: Site) -> f64;
    /// The form that a number stands for, if it comes from [`Oracle::spell`].
    fn unspell(&mut self, number: f64) -> Option<Form>;
    /// It leaves for another heap.
    fn send(&mut self, form: &Form);
    /// Whether this place may be about to draw again because it has refused its last draw. If so it is told the state,
    /// with the variables that are in it.
    fn may_draw_again(&mut self, at: Site) -> bool;
    fn note_state(&mut self, state: u128, variables: &[u64]);
    /// The run has gone on with one value out of many.
    fn give_up(&mut self, at: Site);
    /// A greater number than any that the run has been given.
    fn new_name(&mut self) -> u32;
    /// Whether no two readings of the fine clock are the same.
    fn readings_differ(&mut self) -> bool;
    /// Whether the fine clock has stood still between some readings of one turn. Nothing is learnt from the answer.
    fn guess_zero(&mut self, at: Site) -> bool;
}

/// What a host gives for a reading or a draw.
pub enum Quantity {
    Exact(f64),
    Symbolic(Form),
    /// An estimate of a reading whose place has not steered.
    Hidden(f64),
}

#[derive(Clone, Debug)]
pub(crate) struct Symbolic {
    pub form: Form,
    /// An estimate, if it is a BigInt.
    pub big: Option<Arc<BigInt>>,
    /// For a time that a package has worked out: the place. Unless what that makes [lasts](Use::Lasts), it is left out of
    /// the states once the turn of its last reading is over.
    pub place: Option<Origin>,
}

impl Vm {
    /// From now on readings and draws may be symbolic, and places act as `uses` says.
    pub fn be_symbolic(&mut self, uses: Uses) {
        self.heap.drift.unknowns = Unknowns::new(uses);
    }

    /// If a place has been used in a new way, all that is known now. What was concluded without that is void.
    pub fn take_new_uses(&mut self) -> Option<Uses> {
        self.heap.drift.unknowns.take_news()
    }

    pub(crate) fn ask<T>(&self, question: impl FnOnce(&mut dyn Oracle, Site) -> T) -> T {
        question(self.host.borrow_mut().oracle().expect("a host that gives forms has an oracle"), self.code_site())
    }

    pub(crate) fn symbolic(&self, cell: Ref) -> Option<&Symbolic> {
        let Cell::Symbolic(symbolic) = self.heap.read(cell) else { return None };
        let unknowns = &self.heap.drift.unknowns;
        symbolic.place.filter(|_| unknowns.has_dropped(symbolic)).inspect(|&place| unknowns.learn(place, Use::Lasts));
        Some(symbolic)
    }

    /// The form of a symbolic number. Nothing is asked.
    pub fn form(&self, value: Value) -> Option<&Form> {
        let Value::Symbolic(cell) = value else { return None };
        self.symbolic(cell).map(|symbolic| &symbolic.form)
    }

    /// The same for any number that is finite and not vague.
    pub(crate) fn as_form(&self, value: Value) -> Option<Form> {
        match value {
            Value::Number(number) => number.get().is_finite().then(|| number.get().into()),
            _ => self.form(value).cloned(),
        }
    }

    pub fn number_of(&mut self, form: Form) -> Value {
        if let Some(number) = form.as_constant() {
            return number.into();
        }
        let is_time = form.terms.iter().all(|(atom, _)| !atom.is_draw);
        let place = (is_time && self.is_in_package()).then(|| self.origin_in_context(self.code_site()));
        Value::Symbolic(self.heap.allocate(Cell::Symbolic(Box::new(Symbolic { form, big: None, place }))))
    }

    /// The form must be whole.
    pub fn big_int_of(&mut self, form: Form) -> Value {
        let number = form.as_constant().unwrap_or_else(|| self.ask(|oracle, _| oracle.estimate(&form)));
        let big = BigInt::from_f64(number.round()).unwrap_or_default();
        if form.as_constant().is_some() {
            return self.new_big_int(big);
        }
        Value::BigInt(self.heap.allocate(Cell::Symbolic(Box::new(Symbolic {
            form,
            big: Some(Arc::new(big)),
            place: None,
        }))))
    }

    /// A reading of a clock at the place `at`. `read` is told whether what is read there steers.
    pub fn reading(&mut self, at: Site, read: impl FnOnce(&mut Vm, bool) -> Quantity) -> Value {
        self.reading_of(at, false, read)
    }

    /// The same for the fine clock, at the present.
    pub fn fine_reading(&mut self, read: impl FnOnce(&mut Vm, bool) -> Quantity) -> Value {
        self.reading_of(self.code_site(), true, read)
    }

    fn reading_of(&mut self, at: Site, is_fine: bool, read: impl FnOnce(&mut Vm, bool) -> Quantity) -> Value {
        if !self.is_in_package() {
            self.note_own_reading();
        }
        let is_packages = self.is_in_package() && at == self.code_site();
        let origin =
            if is_packages { self.origin_in_context(at) } else { Origin::of_unknown(at, 0) }.with(Tag::Reading);
        match read(self, self.heap.drift.unknowns.has(origin, Use::Steers)) {
            Quantity::Hidden(estimate) if is_packages && is_fine => self.named(origin.signed(Sign::Read), estimate),
            Quantity::Hidden(estimate) => Value::Abstract(origin.signed(Sign::Positive), estimate),
            given => {
                if let Quantity::Symbolic(form) = &given {
                    self.heap.drift.unknowns.note_reading(form);
                }
                self.quantity(at, given)
            }
        }
    }

    /// A library tends to have one function that reads the clock for all purposes, so its callers are told apart.
    fn origin_in_context(&self, at: Site) -> Origin {
        let Site { source, offset } = self.calling_site();
        Origin::of_unknown(at, source.rotate_left(24) ^ offset)
    }

    pub fn random(&mut self) -> Value {
        let at = self.code_site();
        if self.host.get_mut().oracle().is_some_and(|oracle| oracle.may_draw_again(at)) {
            let state = self.state_in_call();
            let variables = self.heap.variables_met();
            self.ask(|oracle, _| oracle.note_state(state, &variables));
        }
        self.note_draw();
        let given = self.host.get_mut().random();
        let callers: Option<Vec<_>> = self.host.get_mut().callers_of_draw().is_some().then(|| self.callers().collect());
        self.host.get_mut().callers_of_draw().zip(callers).into_iter().for_each(|(list, callers)| *list = callers);
        self.quantity(at, given)
    }

    fn quantity(&mut self, at: Site, given: Quantity) -> Value {
        match given {
            Quantity::Symbolic(form) => self.number_of(form),
            // While an endless turn is being proved, what does not steer it is vague.
            Quantity::Exact(number) | Quantity::Hidden(number) => match self.heap.drift.made_in_proof(at) {
                Some(origin) => {
                    self.host.get_mut().discount_reading();
                    Value::Abstract(origin, number)
                }
                None => number.into(),
            },
        }
    }

    /// The variables that the heap and the host hold, in an order that is the same for all states of one identity.
    pub fn variables(&mut self) -> Vec<u64> {
        let host = self.host.get_mut();
        self.heap.digest(|tracer| host.trace(tracer));
        self.heap.variables()
    }

    /// Whether the heap holds a symbolic number, or anything else that draws have decided. An id does not count.
    pub fn holds_chance(&mut self) -> bool {
        let (has_variables, host) = (!self.variables().is_empty(), self.host.get_mut());
        has_variables || self.heap.reaches_chance(|tracer| host.trace(tracer), bytes::holds_draws)
    }

    /// The same as [`Vm::variables`] without a walk, just after [`Vm::identity`].
    pub fn variables_of_identity(&self) -> Vec<u64> {
        self.heap.variables()
    }

    /// The same for something that holds no address.
    pub fn variables_of(&mut self, part: impl std::hash::Hash) -> Vec<u64> {
        self.heap.digest_part(part);
        self.heap.variables_met()
    }
}
