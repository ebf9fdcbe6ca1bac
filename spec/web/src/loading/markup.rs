//! A page's text, parsed once into the tree builder's steps.
//!
//! html5ever's own state cannot be copied or compared. An index into these steps can, and since `document.write` is
//! refused, no script can change what they are.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::{StrTendril, TendrilSink};
use html5ever::{Attribute, QualName, TokenizerResult, ns};
use loopcheck_script::{Specifier, Via};

use super::scripts::ScriptType;
use crate::dom::parse::{DEEPEST, Name, parser_options};
use crate::events::handlers;
use crate::surroundings::markup::{Markup, Node, Position, Step, Tag};

impl Markup {
    /// Offsets agree with the parser's text only if line endings are `\n` already, and there is no null character.
    pub fn parse(text: &str) -> Self {
        let recorder = Recorder { text, markup: RefCell::default(), nodes: vec![None].into(), ..Recorder::default() };
        let parser = html5ever::parse_document(recorder, parser_options());
        // Each token ends at a `>`, so feeding up to one at a time says where the token was.
        for piece in text.split_inclusive('>') {
            let recorder = &parser.tokenizer.sink.sink;
            if recorder.markup.borrow().refusal.is_some() {
                break;
            }
            recorder.offset.set(recorder.offset.get() + piece.len());
            parser.input_buffer.push_back(piece.into());
            loop {
                match parser.tokenizer.feed(&parser.input_buffer) {
                    TokenizerResult::Script(script) => recorder.end_script(script),
                    TokenizerResult::Done => break,
                    TokenizerResult::EncodingIndicator(_) => {}
                }
            }
        }
        parser.finish()
    }
}

impl Tag {
    pub fn is(&self, name: &str) -> bool {
        self.name.ns == ns!(html) && &*self.name.local == name
    }

    pub(super) fn get(&self, wanted: &str) -> Option<String> {
        self.attributes.iter().find(|(name, _)| &*name.local == wanted).map(|(_, value)| value.clone())
    }

    fn unsupported(&self) -> Option<&'static str> {
        let has = |name| self.get(name).is_some_and(|value| !["", "about:blank"].contains(&value.as_str()));
        let directive = self.get("http-equiv").unwrap_or_default().to_ascii_lowercase();
        match &*self.name.local {
            "script" if !self.is("script") => Some("a script in SVG"),
            "frame" if has("src") => Some("a `<frame>` with a page of its own"),
            "base" if self.get("href").is_some_and(|href| !["", ".", "./", "/"].contains(&href.as_str())) => {
                Some("`<base href>`")
            }
            "meta" if directive == "refresh" => Some("`<meta http-equiv=refresh>`"),
            "meta" if directive == "content-security-policy" => Some("a content security policy"),
            _ => None,
        }
    }
}

#[derive(Default)]
struct Recorder<'text> {
    text: &'text str,
    /// How much has been fed to the parser.
    offset: Cell<usize>,
    markup: RefCell<Markup>,
    /// For an element, its tag and where that ends.
    nodes: RefCell<Vec<Option<(Tag, usize)>>>,
    depths: RefCell<HashMap<Node, usize>>,
    handlers: RefCell<HashSet<Specifier>>,
}

impl Recorder<'_> {
    fn record(&self, step: Step) {
        self.markup.borrow_mut().steps.push(step);
    }

    fn create(&self, step: Step, tag: Option<Tag>) -> Node {
        self.record(step);
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(tag.map(|tag| (tag, self.offset.get())));
        nodes.len() - 1
    }

    fn refuse(&self, feature: &'static str) {
        self.markup.borrow_mut().refusal.get_or_insert((feature, self.start_of("<", self.offset.get())));
    }

    fn tag(&self, element: Node) -> (Tag, usize) {
        self.nodes.borrow()[element].clone().expect("the tree builder asks this only of elements")
    }

    /// Where a part of the token that ends at `end` starts, unless it was written with character references.
    fn start_of(&self, part: &str, end: usize) -> usize {
        const LONGEST_TAG: usize = 4000;
        let from = self.text.floor_char_boundary(end.saturating_sub(part.len() + LONGEST_TAG));
        let before = &self.text[from..end];
        from + before.rfind(part).or_else(|| before.rfind('<')).unwrap_or(0)
    }

    fn insert(&self, position: Position, new: NodeOrText<Node>) {
        if let (Position::In(above) | Position::Before(above, _), NodeOrText::AppendNode(node)) = (position, &new) {
            let depths = &mut self.depths.borrow_mut();
            let depth = depths.get(&above).map_or(1, |depth| depth + 1);
            // A template's content has the next number.
            depths.extend([(*node, depth), (node + 1, depth)]);
            if depth > DEEPEST {
                self.refuse("markup that is nested this deep");
            }
        }
        let steps = &mut self.markup.borrow_mut().steps;
        match (new, steps.last_mut()) {
            (NodeOrText::AppendNode(node), _) => steps.push(Step::Insert(position, node)),
            (NodeOrText::AppendText(more), Some(Step::Text(last, text))) if *last == position => text.push_str(&more),
            (NodeOrText::AppendText(text), _) => steps.push(Step::Text(position, text.into())),
        }
    }

    fn note_attributes(&self, element: &str, attributes: Vec<Attribute>) -> Vec<(QualName, String)> {
        for Attribute { name, value } in &attributes {
            if let Some(handler) = handlers::specifier(element, &name.local, value)
                && self.handlers.borrow_mut().insert(handler.clone())
            {
                self.markup.borrow_mut().code.push((handler, self.start_of(value, self.offset.get())));
            }
        }
        attributes.into_iter().map(|Attribute { name, value }| (name, value.into())).collect()
    }

    fn end_script(&self, script: Node) {
        let ((tag, start), markup) = (self.tag(script), &mut *self.markup.borrow_mut());
        let text = match markup.steps.last() {
            Some(Step::Text(Position::In(parent), text)) if *parent == script => text.clone(),
            _ => String::new(),
        };
        markup.steps.push(Step::EndScript(script));
        match (ScriptType::of(|name| tag.get(name)), tag.get("src")) {
            (Some(ScriptType::ImportMap), _) => markup.import_maps.push((text, start)),
            (Some(kind), Some(src)) if !src.is_empty() => {
                markup.code.push((kind.external(&src), self.start_of(&src, start)))
            }
            (Some(kind), None) if !text.is_empty() => markup.code.push((kind.inline(script, &text), start)),
            _ => {}
        }
    }
}

impl TreeSink for Recorder<'_> {
    type Handle = Node;
    type Output = Markup;
    type ElemName<'a>
        = Name
    where
        Self: 'a;

    fn finish(self) -> Markup {
        /// The work of cutting a page everywhere grows with the square of this.
        const FEW_ELEMENTS: usize = 50;
        let (mut markup, mut kinds) = (self.markup.into_inner(), HashSet::new());
        let elements = markup.steps.iter().enumerate().filter_map(|(index, step)| match step {
            Step::Element(tag) => Some((index, tag)),
            _ => None,
        });
        if elements.clone().count() > FEW_ELEMENTS {
            let kind = |tag: &Tag| (tag.name.clone(), tag.get("id"), tag.get("class"));
            let repeated = elements.filter(|(_, tag)| !tag.is("script") && !kinds.insert(kind(tag)));
            markup.repetitions = repeated.map(|(index, _)| index).collect();
        }
        markup
    }

    fn parse_error(&self, _: Cow<'static, str>) {}

    fn get_document(&self) -> Node {
        0
    }

    fn elem_name(&self, element: &Node) -> Name {
        let nodes = self.nodes.borrow();
        let (Tag { name, .. }, _) = nodes[*element].as_ref().expect("the tree builder asks this only of elements");
        Name(name.ns.clone(), name.local.clone())
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, _: ElementFlags) -> Node {
        let tag = Tag { attributes: self.note_attributes(&name.local, attributes), name };
        let element = self.create(Step::Element(tag.clone()), Some(tag.clone()));
        if tag.is("template") {
            self.create(Step::Content(element), None);
        }
        tag.unsupported().into_iter().for_each(|feature| self.refuse(feature));
        let markup = &mut *self.markup.borrow_mut();
        let is_resource = "audio embed iframe img link object style video".split(' ').any(|name| tag.is(name));
        let sheet = tag.get("href").filter(|_| tag.is("link") && tag.get("rel").is_some_and(|it| it == "stylesheet"));
        let address = ["src", "srcset", "data"].into_iter().find_map(|name| tag.get(name)).or(sheet.clone());
        markup.has_resources |= is_resource;
        markup.has_iframe |= tag.is("iframe");
        markup.has_remote_resources |= is_resource && address.is_some_and(|it| !it.starts_with("data:"));
        markup.sheets.extend(sheet.map(|href| (href, None)));
        element
    }

    fn create_comment(&self, text: StrTendril) -> Node {
        let start = self.start_of(&format!("<!--{text}"), self.offset.get()) + "<!--".len();
        if self.text.get(start..start + text.len()) == Some(&text) {
            self.markup.borrow_mut().comments.push(start..start + text.len());
        }
        self.create(Step::Comment(text.into()), None)
    }

    /// HTML's parser makes a comment of it.
    fn create_pi(&self, _: StrTendril, text: StrTendril) -> Node {
        self.create_comment(text)
    }

    fn append(&self, parent: &Node, new: NodeOrText<Node>) {
        self.insert(Position::In(*parent), new);
    }

    fn append_before_sibling(&self, sibling: &Node, new: NodeOrText<Node>) {
        self.insert(Position::Before(*sibling, None), new);
    }

    fn append_based_on_parent_node(&self, table: &Node, fallback: &Node, new: NodeOrText<Node>) {
        self.insert(Position::Before(*table, Some(*fallback)), new);
    }

    fn append_doctype_to_document(&self, name: StrTendril, public: StrTendril, system: StrTendril) {
        let doctype = self.create(Step::Doctype([name, public, system].map(String::from)), None);
        self.record(Step::Insert(Position::In(0), doctype));
    }

    fn get_template_contents(&self, template: &Node) -> Node {
        template + 1
    }

    fn same_node(&self, one: &Node, other: &Node) -> bool {
        one == other
    }

    fn set_quirks_mode(&self, mode: QuirksMode) {
        if mode == QuirksMode::Quirks {
            self.record(Step::Quirky);
        }
    }

    fn add_attrs_if_missing(&self, element: &Node, attributes: Vec<Attribute>) {
        let attributes = self.note_attributes(&self.tag(*element).0.name.local, attributes);
        self.record(Step::AddAttributes(*element, attributes));
    }

    fn remove_from_parent(&self, node: &Node) {
        self.record(Step::Remove(*node));
    }

    fn reparent_children(&self, node: &Node, parent: &Node) {
        self.record(Step::MoveChildren(*node, *parent));
    }

    fn allow_declarative_shadow_roots(&self, _: &Node) -> bool {
        false
    }
}

/// The code in a specifier of an inline script or a handler, and what comes before it: something that tells two
/// scripts with one text apart, or the handler's parameters.
pub fn inline_code(specifier: &Specifier) -> Option<(&str, &str)> {
    matches!(specifier.via, Via::InlineScript | Via::InlineModule | Via::Handler)
        .then(|| specifier.text.split_once(':'))
        .flatten()
}
