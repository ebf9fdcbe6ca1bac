//! How evaluation stops early: by an exception, which the program may catch, or by a halt, which it may not.

use std::fmt::Display;

use crate::object::{Content, Kind, Object};
use crate::realm::{intrinsics, names};
use crate::{Attributes, Key, Ref, Specifier, Value, Vm};

pub type JsResult<T = Value> = Result<T, Abrupt>;

#[derive(Clone, Debug)]
pub enum Abrupt {
    Throw(Value),
    Halt(Box<Halt>),
}

/// Why the machine cannot go on with this run.
#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    /// The program used something that real engines have and the model lacks.
    Unsupported { feature: String, at: Site },
    /// The program imports a module that has not been given to the machine yet.
    NeedsModule { referrer: u32, specifier: Specifier, at: Site },
    /// A loop came back to a state that it had been in when the host's [`mark`](crate::Host::mark) was `since`.
    Repeats { at: Site, since: usize, proof: Proof },
    /// The work allowed for one turn is used up, which proves nothing.
    Exhausted { at: Site },
    /// The host has ended the program, in the middle of whatever was running.
    Exited,
}

/// Why a turn cannot end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// The whole state came again.
    SameState,
    /// All that a round reads came again, except for values that steer nothing.
    SameRound,
    /// Each kind of job in the queue leaves the rest as it was, and some always queue more. They keep to no period.
    Brood,
}

impl From<Halt> for Abrupt {
    fn from(halt: Halt) -> Self {
        Abrupt::Halt(Box::new(halt))
    }
}

const PLACE: Key = Key::Private(intrinsics::ERROR_PROTOTYPE);

/// A place in the program: a source's number and a byte offset into its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub source: u32,
    pub offset: u32,
}

/// Catches an exception and lets a halt pass. Every native `catch` goes through here, so that none swallows a halt.
pub fn caught<T>(result: JsResult<T>) -> JsResult<Result<T, Value>> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(Abrupt::Throw(exception)) => Ok(Err(exception)),
        Err(halt) => Err(halt),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    Error,
    Aggregate,
    Eval,
    Range,
    Reference,
    Suppressed,
    Syntax,
    Type,
    Uri,
}

impl ErrorKind {
    pub(crate) fn prototype(self) -> Ref {
        match self {
            ErrorKind::Error => intrinsics::ERROR_PROTOTYPE,
            ErrorKind::Aggregate => intrinsics::AGGREGATE_ERROR_PROTOTYPE,
            ErrorKind::Eval => intrinsics::EVAL_ERROR_PROTOTYPE,
            ErrorKind::Range => intrinsics::RANGE_ERROR_PROTOTYPE,
            ErrorKind::Reference => intrinsics::REFERENCE_ERROR_PROTOTYPE,
            ErrorKind::Suppressed => intrinsics::SUPPRESSED_ERROR_PROTOTYPE,
            ErrorKind::Syntax => intrinsics::SYNTAX_ERROR_PROTOTYPE,
            ErrorKind::Type => intrinsics::TYPE_ERROR_PROTOTYPE,
            ErrorKind::Uri => intrinsics::URI_ERROR_PROTOTYPE,
        }
    }
}

impl Vm {
    /// An object with an `[[ErrorData]]` slot, which remembers where it was made.
    pub fn new_error_object(&mut self, prototype: Ref) -> Ref {
        self.allocate(Object::new(Some(prototype), Kind::Error(self.site())))
    }

    pub fn new_error(&mut self, kind: ErrorKind, message: impl Display) -> Ref {
        let error = self.new_error_object(kind.prototype());
        let message = self.string(message.to_string());
        self.put(error, names::MESSAGE, message, Attributes::HIDDEN);
        error
    }

    /// Where `value` was made, if it is an error.
    pub fn error_site(&self, value: Value) -> Option<Site> {
        match self.kind_of(value)? {
            Kind::Error(site) => Some(*site),
            _ => None,
        }
    }

    /// Notes where an object that only acts as an error, as chai's do, has been given its stack.
    pub(crate) fn place_imitation(&mut self, object: Ref) {
        let Site { source, offset } = self.site();
        if !matches!(self.object(object).kind, Kind::Proxy(_)) {
            let place = self.new_record(intrinsics::OBJECT_PROTOTYPE, "Site", &[source.into(), offset.into()]);
            self.put(object, PLACE, place, Attributes::HIDDEN);
        }
    }

    /// Where an error or an imitation of one was made.
    pub fn site_of_reason(&self, reason: Value) -> Option<Site> {
        self.error_site(reason).or_else(|| {
            let Content::Data(Value::Object(place)) = self.object(reason.as_object()?).properties.get(PLACE)?.content
            else {
                return None;
            };
            let [source, offset] = [0, 1].map(|slot| self.as_number(self.slot(place, slot)).unwrap_or_default() as u32);
            Some(Site { source, offset })
        })
    }

    /// Says where an error belongs that was made while no JavaScript was running.
    pub fn place_error(&mut self, value: Value, at: Site) {
        if let Some(Kind::Error(site)) = value.as_object().map(|error| &mut self.object_mut(error).kind) {
            *site = at;
        }
    }

    /// The URL of a site's source, its line and its column in code units. Both count from 1.
    pub fn position(&self, Site { source, offset }: Site) -> (String, usize, usize) {
        let Some(source) = self.realm.sources.get(source as usize) else { return Default::default() };
        let before = source.text.get(..offset as usize).unwrap_or_default();
        let column = before.rsplit('\n').next().unwrap_or_default().encode_utf16().count();
        (source.url.to_string(), before.matches('\n').count() + 1, column + 1)
    }

    pub fn throw(&mut self, kind: ErrorKind, message: impl Display) -> Abrupt {
        Abrupt::Throw(self.new_error(kind, message).into())
    }

    pub fn type_error(&mut self, message: impl Display) -> Abrupt {
        self.throw(ErrorKind::Type, message)
    }

    pub fn range_error(&mut self, message: impl Display) -> Abrupt {
        self.throw(ErrorKind::Range, message)
    }

    /// Refuses the program at the current place. `feature` completes "… is not supported".
    pub fn unsupported(&self, feature: impl Display) -> Abrupt {
        Halt::Unsupported { feature: feature.to_string(), at: self.site() }.into()
    }
}
