//! The questions that live collections stand for, and their answers by walking the tree.

use loopcheck_script::{JsResult, Ref, Vm};

use super::node::*;
use super::node_members::is_html_in_html;
use super::{attributes, forms, options, selector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Query {
    Static,
    ChildNodes,
    Children,
    /// The argument has the local names, separated by spaces.
    ChildrenNamed,
    Attributes,
    Tag,
    /// The argument is a local name, a space and a namespace.
    TagInNamespace,
    Classes,
    Name,
    /// One of the host's own, which test no attribute but `href`, `id` and `name`.
    Selector,
    Controls,
    NamedControls,
    Labels,
    Options,
    SelectedOptions,
    TableRows,
}

/// Where the nodes of an answer lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// They are those that the question [admits](Question::admits), among the root's children or its descendants.
    Children,
    Descendants,
    /// Whether a node belongs may depend on others.
    Anywhere,
}

impl Query {
    pub fn extent(self) -> Extent {
        match self {
            Query::ChildNodes | Query::Children | Query::ChildrenNamed => Extent::Children,
            Query::Tag | Query::TagInNamespace | Query::Classes | Query::Name | Query::Options => Extent::Descendants,
            _ => Extent::Anywhere,
        }
    }

    pub fn depends_on_attribute(self, name: &str) -> bool {
        match self {
            Query::Classes => name == "class",
            Query::Name => name == "name",
            Query::Controls => matches!(name, "form" | "id" | "type"),
            Query::NamedControls => matches!(name, "form" | "id" | "type" | "name"),
            Query::Labels => matches!(name, "for" | "id" | "type"),
            Query::Selector => matches!(name, "href" | "id" | "name"),
            _ => false,
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Question {
    pub query: Query,
    pub root: Ref,
    pub argument: String,
}

impl Question {
    pub fn admits(&self, vm: &Vm, node: Ref) -> bool {
        let argument = self.argument.as_str();
        match self.query {
            Query::ChildNodes => true,
            _ if !is_element(vm, node) => false,
            Query::ChildrenNamed => argument.split(' ').any(|name| spells(vm, vm.slot(node, NAME), name)),
            Query::Tag if argument == "*" => true,
            Query::Tag if argument.bytes().any(|it| it.is_ascii_uppercase()) && is_html_in_html(vm, node) => {
                has_name(vm, node, &argument.to_ascii_lowercase())
            }
            Query::Tag => has_name(vm, node, argument),
            Query::TagInNamespace => {
                let (name, space) = argument.split_once(' ').unwrap_or_default();
                let fits = |wanted: &str, own: String| wanted == "*" || wanted == own;
                fits(name, local_name(vm, node)) && fits(space, namespace(vm, node))
            }
            Query::Classes => {
                let mut classes = argument.split_ascii_whitespace().peekable();
                classes.peek().is_some() && classes.all(|class| has_class(vm, node, class))
            }
            Query::Name => attributes::equals(vm, node, "name", argument),
            Query::Options => is(vm, node, "option"),
            _ => true,
        }
    }

    /// The nodes, and the work that it took to find them.
    pub fn walk(&self, vm: &mut Vm) -> JsResult<(Vec<Ref>, u64)> {
        let (root, argument, work_before) = (self.root, self.argument.as_str(), vm.work_of_turn());
        let mut visited = 0;
        let mut admits = |vm: &Vm, node| {
            visited += 1;
            self.admits(vm, node)
        };
        let found: Vec<Ref> = match self.query {
            Query::Attributes => attributes::list(vm, root),
            Query::Selector => selector::known(vm, root, argument)?,
            Query::Controls => forms::controls(vm, root)?,
            Query::NamedControls => {
                forms::controls(vm, root)?.into_iter().filter(|&it| is_named(vm, it, argument)).collect()
            }
            Query::Labels => forms::labels(vm, root)?,
            Query::SelectedOptions => options::selected(vm, root),
            Query::TableRows => {
                let groups = [":scope > thead > tr", ":scope > tr, :scope > tbody > tr", ":scope > tfoot > tr"];
                groups.iter().map(|group| selector::known(vm, root, group)).collect::<JsResult<Vec<_>>>()?.concat()
            }
            query if query.extent() == Extent::Children => children(vm, root).filter(|&it| admits(vm, it)).collect(),
            _ => inclusive_descendants(vm, root).skip(1).filter(|&it| admits(vm, it)).collect(),
        };
        vm.spend_on_state(visited / 2 + found.len() as u64 / 4)?;
        Ok((found, vm.work_of_turn() - work_before))
    }
}

pub(super) fn has_class(vm: &Vm, element: Ref, class: &str) -> bool {
    let is_quirky = has_flag(vm, node_document(vm, element), Rare::IsQuirky);
    let is_it = |it: &str| if is_quirky { it.eq_ignore_ascii_case(class) } else { it == class };
    attributes::get(vm, element, "class").is_some_and(|all| all.split_ascii_whitespace().any(is_it))
}

pub(super) fn is_named(vm: &Vm, element: Ref, name: &str) -> bool {
    !name.is_empty() && ["id", "name"].iter().any(|key| attributes::equals(vm, element, key, name))
}
