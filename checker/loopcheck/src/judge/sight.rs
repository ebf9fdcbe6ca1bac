//! Which lines a claim sees. Under `@tabs` they are the first tab's, unless it names another.

use loopcheck_host::Options;
use loopcheck_host::output::is_of_other_tab;
use loopcheck_web::Surroundings;

use crate::explore::Explored;
use crate::load::Property;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    All,
    FirstTab,
}

impl Sight {
    pub fn of(property: &Property, explored: &Explored) -> Self {
        Sight::under(explored.system.executable.options(), property)
    }

    pub fn under(options: &Options, property: &Property) -> Self {
        let has_tabs = Surroundings::of(options).tabs > 1;
        if has_tabs && !property.names_a_tab() { Sight::FirstTab } else { Sight::All }
    }

    pub fn sees(self, line: &str) -> bool {
        self == Sight::All || !is_of_other_tab(line)
    }
}
