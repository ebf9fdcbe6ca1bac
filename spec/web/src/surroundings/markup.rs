//! A page's text, as the steps that build its tree.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use html5ever::QualName;
use loopcheck_script::Specifier;

/// Nodes are numbered in the order of their creation. The document is 0.
pub(crate) type Node = usize;

#[derive(Clone, Debug)]
pub(crate) struct Tag {
    pub name: QualName,
    pub attributes: Vec<(QualName, String)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Element(Tag),
    Comment(String),
    Doctype([String; 3]),
    /// Gives the fragment of this template a number.
    Content(Node),
    Insert(Position, Node),
    Text(Position, String),
    AddAttributes(Node, Vec<(QualName, String)>),
    Remove(Node),
    MoveChildren(Node, Node),
    Quirky,
    EndScript(Node),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Position {
    In(Node),
    /// Before the first, or else, if that has no parent, in the second.
    Before(Node, Option<Node>),
}

#[derive(Clone, Debug, Default)]
pub struct Markup {
    pub(crate) steps: Vec<Step>,
    /// The content of each `<!-- -->`.
    pub comments: Vec<Range<usize>>,
    /// The scripts and the handlers, each with the offset of its code or its `src`.
    pub code: Vec<(Specifier, usize)>,
    pub import_maps: Vec<(String, usize)>,
    /// The first thing that is not modelled.
    pub refusal: Option<(&'static str, usize)>,
    /// Images, style sheets and the like.
    pub(crate) has_resources: bool,
    /// Some of them are files of their own.
    pub(crate) has_remote_resources: bool,
    pub(crate) has_iframe: bool,
    /// The linked style sheets by their `href`, each with its text if the loader has found the file.
    pub sheets: HashMap<String, Option<String>>,
    /// In a long page, the steps that make an element with the same name, id and class as an earlier one.
    pub(crate) repetitions: HashSet<usize>,
}
