//! Building nodes from markup, by html5ever.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;

use html5ever::driver::{Parser, parse_document, parse_fragment_for_element};
use html5ever::interface::{ElemName, ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::{StrTendril, TendrilSink};
use html5ever::{Attribute, LocalName, Namespace, ParseOpts, QualName};
use loopcheck_host::work::object;
use loopcheck_script::{ANY_NUMBER, Abrupt, JsResult, Ref, Value, Vm};

use super::attributes;
use super::node::*;
use super::tree::{self, By};

/// Chromium flattens what lies deeper, and the tree builder's time is quadratic in the depth.
pub(crate) const DEEPEST: usize = 512;

/// By default html5ever drops a U+FEFF from the start of every piece that it is fed. In text, that is a character.
pub(crate) fn parser_options() -> ParseOpts {
    let mut options = ParseOpts::default();
    options.tokenizer.discard_bom = false;
    options
}

/// Applies the tree builder's steps to the heap.
pub(crate) struct Sink<'vm> {
    vm: RefCell<&'vm mut Vm>,
    /// What the tree builder takes for its document: a document, or a fragment.
    root: Ref,
    /// The tree builder cannot be stopped, so the first halt waits here.
    halt: RefCell<Option<Abrupt>>,
    /// The tree builder asks for the names of all open elements at most tags.
    names: RefCell<BTreeMap<Ref, Name>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Name(pub Namespace, pub LocalName);

impl ElemName for Name {
    fn ns(&self) -> &Namespace {
        &self.0
    }

    fn local_name(&self) -> &LocalName {
        &self.1
    }
}

impl<'vm> Sink<'vm> {
    pub fn new(vm: &'vm mut Vm, root: Ref) -> Self {
        Sink { vm: RefCell::new(vm), root, halt: RefCell::default(), names: RefCell::default() }
    }

    fn edit(&self, edit: impl FnOnce(&mut Vm) -> JsResult<()>) {
        let mut halt = self.halt.borrow_mut();
        if halt.is_none() {
            let vm = &mut self.vm.borrow_mut();
            *halt = vm.spend(1).and_then(|()| edit(vm)).err();
        }
    }

    fn create(&self, create: impl FnOnce(&mut Vm, Ref) -> Ref) -> Ref {
        let vm = &mut self.vm.borrow_mut();
        let owner = node_document(vm, self.root);
        create(vm, owner)
    }

    fn insert(&self, parent: Ref, child: Option<Ref>, new: NodeOrText<Ref>) {
        self.edit(|vm| match new {
            _ if inclusive_ancestors(vm, parent).nth(DEEPEST).is_some() => {
                Err(vm.unsupported(format!("markup that is nested more than {DEEPEST} deep")))
            }
            NodeOrText::AppendNode(node) => tree::insert(vm, node, parent, child, By::Parser),
            NodeOrText::AppendText(text) => tree::insert_text(vm, &text, parent, child),
        });
    }
}

/// Gives an element those of a tag's attributes that it does not have.
pub(crate) fn add_attributes(vm: &mut Vm, element: Ref, added: &[Attribute]) -> JsResult<()> {
    added.iter().try_for_each(|Attribute { name, value }| {
        if attributes::find_in(vm, element, &name.ns, &name.local).is_some() {
            return Ok(());
        }
        let prefix = name.prefix.as_deref().filter(|prefix| !prefix.is_empty());
        let value = vm.string(&**value);
        attributes::set_in(vm, element, (&name.ns, prefix, &name.local), value)
    })
}

impl TreeSink for Sink<'_> {
    type Handle = Ref;
    type Output = JsResult<()>;
    type ElemName<'a>
        = Name
    where
        Self: 'a;

    fn finish(self) -> JsResult<()> {
        self.halt.into_inner().map_or(Ok(()), Err)
    }

    fn parse_error(&self, _: Cow<'static, str>) {}

    fn get_document(&self) -> Ref {
        self.root
    }

    fn elem_name(&self, element: &Ref) -> Name {
        let vm = self.vm.borrow();
        let name = || Name(namespace(&vm, *element).into(), local_name(&vm, *element).into());
        self.names.borrow_mut().entry(*element).or_insert_with(name).clone()
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, _: ElementFlags) -> Ref {
        let element = self.create(|vm, owner| create_element(vm, owner, &name.ns, &name.local));
        self.edit(|vm| add_attributes(vm, element, &attributes));
        element
    }

    fn create_comment(&self, text: StrTendril) -> Ref {
        self.create(|vm, owner| create_data(vm, owner, Kind::Comment, &*text))
    }

    fn create_pi(&self, target: StrTendril, text: StrTendril) -> Ref {
        self.create(|vm, owner| {
            let node = create_data(vm, owner, Kind::Instruction, &*text);
            set_text(vm, node, NAME, &*target);
            node
        })
    }

    fn append(&self, parent: &Ref, new: NodeOrText<Ref>) {
        self.insert(*parent, None, new);
    }

    fn append_before_sibling(&self, sibling: &Ref, new: NodeOrText<Ref>) {
        let parent = parent(&self.vm.borrow(), *sibling);
        if let Some(parent) = parent {
            self.insert(parent, Some(*sibling), new);
        }
    }

    fn append_based_on_parent_node(&self, table: &Ref, fallback: &Ref, new: NodeOrText<Ref>) {
        let has_parent = parent(&self.vm.borrow(), *table).is_some();
        if has_parent { self.append_before_sibling(table, new) } else { self.append(fallback, new) }
    }

    fn append_doctype_to_document(&self, name: StrTendril, public: StrTendril, system: StrTendril) {
        let doctype = self.create(|vm, owner| create_doctype(vm, owner, [&name, &public, &system]));
        self.append(&self.root, NodeOrText::AppendNode(doctype));
    }

    fn mark_script_already_started(&self, script: &Ref) {
        set_flag(&mut self.vm.borrow_mut(), *script, Rare::AlreadyStarted, true);
    }

    fn get_template_contents(&self, template: &Ref) -> Ref {
        object(rare(&self.vm.borrow(), *template, Rare::Content))
    }

    fn same_node(&self, one: &Ref, other: &Ref) -> bool {
        one == other
    }

    fn set_quirks_mode(&self, mode: QuirksMode) {
        set_flag(&mut self.vm.borrow_mut(), self.root, Rare::IsQuirky, mode == QuirksMode::Quirks);
    }

    fn add_attrs_if_missing(&self, element: &Ref, attributes: Vec<Attribute>) {
        self.edit(|vm| add_attributes(vm, *element, &attributes));
    }

    fn remove_from_parent(&self, node: &Ref) {
        self.edit(|vm| tree::remove(vm, *node));
    }

    fn reparent_children(&self, node: &Ref, parent: &Ref) {
        self.edit(|vm| {
            let moved: Vec<Ref> = children(vm, *node).collect();
            moved.into_iter().try_for_each(|child| tree::insert(vm, child, *parent, None, By::Parser))
        });
    }

    fn is_mathml_annotation_xml_integration_point(&self, element: &Ref) -> bool {
        let encoding = attributes::get(&self.vm.borrow(), *element, "encoding").unwrap_or_default();
        matches!(encoding.to_ascii_lowercase().as_str(), "text/html" | "application/xhtml+xml")
    }

    fn allow_declarative_shadow_roots(&self, _: &Ref) -> bool {
        false
    }
}

/// A tag at a time, so that a halt ends the work.
fn feed(mut parser: Parser<Sink>, markup: &str) -> JsResult<()> {
    for piece in markup.split_inclusive('>') {
        parser.process(piece.into());
        if let Some(halt) = parser.tokenizer.sink.sink.halt.take() {
            return Err(halt);
        }
    }
    parser.finish()
}

/// The fragment parsing algorithm. The scripts in the result never run.
pub(super) fn fragment(vm: &mut Vm, context: Ref, markup: &str) -> JsResult<Ref> {
    vm.spend(markup.len() as u64 / 4)?;
    let form = inclusive_ancestors(vm, context).find(|&it| is(vm, it, "form"));
    let owner = node_document(vm, context);
    let (root, fragment) = (create_fragment(vm, owner), create_fragment(vm, owner));
    feed(parse_fragment_for_element(Sink::new(vm, root), parser_options(), context, true, form), markup)?;
    let nodes: Vec<Ref> = children(vm, root).flat_map(|html| children(vm, html)).collect();
    nodes.into_iter().try_for_each(|node| tree::insert(vm, node, fragment, None, By::Parser))?;
    super::custom::upgrade_parsed(vm, fragment, context)?;
    disarm_scripts(vm, fragment).map(|()| fragment)
}

/// The same for what a program gives. A vague number in a text cannot change the shape of the tree, and stays vague.
pub(super) fn fragment_of_value(vm: &mut Vm, context: Ref, value: Value) -> JsResult<Ref> {
    // The markup is parsed twice, which a custom element would notice.
    let Some((markup, template, origin)) = vm.text_with_numbers(value).filter(|_| !super::custom::are_in_use(vm))
    else {
        return super::binding::null_to_empty(vm, value).and_then(|it| fragment(vm, context, &it.to_string()));
    };
    let (real, general) = (fragment(vm, context, &markup)?, fragment(vm, context, &template)?);
    let [texts, general] = [real, general].map(|root| select(vm, root, |vm, it| kind(vm, it) == Kind::Text));
    let (texts, general) = (texts?, general?);
    let holes = |text: &str| text.matches(ANY_NUMBER).count();
    let counts: Vec<usize> = general.iter().map(|&text| holes(&data(vm, text).to_string())).collect();
    // After these, the first character of a number could go on with a tag or a character reference.
    let may_join = template.split(ANY_NUMBER).rev().skip(1).any(|before| {
        before.trim_end_matches(|it: char| it.is_ascii_alphanumeric() || "#/!-".contains(it)).ends_with(['<', '&'])
    });
    if may_join || texts.len() != counts.len() || counts.iter().sum::<usize>() != holes(&template) {
        vm.drift().notice(origin);
        return Ok(real);
    }
    for (text, _) in texts.into_iter().zip(counts).filter(|&(_, count)| count > 0) {
        let vague = vm.bounded_string(vm.slot(text, DATA), Some(origin));
        vm.set_slot(text, DATA, vague);
    }
    Ok(real)
}

fn disarm_scripts(vm: &mut Vm, root: Ref) -> JsResult<()> {
    let scripts = select(vm, root, |vm, node| is(vm, node, "script"))?;
    scripts.into_iter().for_each(|script| set_flag(vm, script, Rare::AlreadyStarted, true));
    Ok(())
}

/// A document that is no window's.
pub(super) fn inert_document_from(vm: &mut Vm, markup: &str) -> JsResult<Ref> {
    vm.spend(markup.len() as u64 / 4)?;
    let document = new_node(vm, "HTMLDocument", Kind::Document, None);
    let mut options = parser_options();
    options.tree_builder.scripting_enabled = false;
    feed(parse_document(Sink::new(vm, document), options), markup)?;
    disarm_scripts(vm, document).map(|()| document)
}
