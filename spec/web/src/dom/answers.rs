//! The latest answers to live collections, without which a loop over one is quadratic.
//!
//! They are a memo. An answer follows a change at either end of its list, or near the place that was last read, which is
//! where a loop makes its changes. Any other change that bears on it drops it.

use std::collections::{HashMap, HashSet, VecDeque};

use loopcheck_script::{JsResult, Ref, Vm};

use super::node::*;
use super::queries::{Extent, Query, Question};

/// An answer that took less work is found again each time.
const WORTH_KEEPING: u64 = 8;
/// For each root, and for all of those that lie anywhere. Every change has to be shown to each.
const MOST_ANSWERS: usize = 8;
const NEAR: usize = 8;

#[derive(Default)]
struct Answers {
    of_children: HashMap<Ref, Vec<Answer>>,
    of_descendants: HashMap<Ref, Vec<Answer>>,
    others: Vec<Answer>,
}

/// The nodes, as a gap buffer whose outer ends can change too.
struct Answer {
    question: Question,
    front: VecDeque<Ref>,
    back: VecDeque<Ref>,
    members: HashSet<Ref>,
    last_read: usize,
}

impl Answer {
    fn len(&self) -> usize {
        self.front.len() + self.back.len()
    }

    fn get(&self, index: usize) -> Option<Ref> {
        self.front.get(index).or_else(|| self.back.get(index - self.front.len())).copied()
    }

    fn place_of(&self, node: Ref) -> Option<usize> {
        let around = |middle: usize| middle.saturating_sub(NEAR)..middle + NEAR;
        [self.last_read, 0, self.len()].into_iter().flat_map(around).find(|&index| self.get(index) == Some(node))
    }

    fn move_gap(&mut self, index: usize) {
        while self.front.len() > index
            && let Some(node) = self.front.pop_back()
        {
            self.back.push_front(node);
        }
        self.front.extend(self.back.drain(..index - self.front.len()));
    }

    fn insert(&mut self, index: usize, node: Ref) {
        self.members.insert(node);
        if index == 0 {
            self.front.push_front(node);
        } else if index == self.len() {
            self.back.push_back(node);
        } else {
            self.move_gap(index);
            self.front.push_back(node);
        }
    }

    /// This and the next two say whether the answer is still right.
    fn remove(&mut self, node: Ref) -> bool {
        if !self.members.remove(&node) {
            return true;
        }
        let Some(index) = self.place_of(node) else { return false };
        if index < NEAR.min(self.front.len()) {
            self.front.remove(index);
        } else if index + NEAR >= self.len() && index >= self.front.len() {
            self.back.remove(index - self.front.len());
        } else {
            self.move_gap(index);
            self.back.pop_front();
        }
        true
    }

    fn add_child(&mut self, vm: &Vm, child: Ref) -> bool {
        if !self.question.admits(vm, child) {
            return true;
        }
        let previous = along(vm, child, PREVIOUS).find(|it| self.members.contains(it));
        let index = previous.map_or(Some(0), |previous| Some(self.place_of(previous)? + 1));
        index.map(|index| self.insert(index, child)).is_some()
    }

    fn add_subtree(&mut self, vm: &Vm, top: Ref) -> bool {
        let added: Vec<Ref> = inclusive_descendants(vm, top).filter(|&it| self.question.admits(vm, it)).collect();
        let mut above = inclusive_ancestors(vm, top).take_while(|&it| it != self.question.root);
        let is_last = above.all(|it| link(vm, it, NEXT).is_none());
        let is_right = is_last || added.is_empty();
        added.into_iter().for_each(|node| self.insert(self.len(), node));
        is_right
    }
}

/// How many nodes the answer has, and the one at `index`.
pub(super) fn look_up(vm: &mut Vm, question: Question, index: Option<usize>) -> JsResult<(usize, Option<Ref>)> {
    vm.with_memo(|answers: &mut Answers, vm| {
        let (root, extent) = (question.root, question.query.extent());
        let known = match extent {
            Extent::Children => answers.of_children.get_mut(&root),
            Extent::Descendants => answers.of_descendants.get_mut(&root),
            Extent::Anywhere => Some(&mut answers.others),
        };
        if let Some(known) = known
            && let Some(place) = known.iter().position(|answer| answer.question == question)
        {
            known[..=place].rotate_right(1);
            let answer = &mut known[0];
            answer.last_read = index.unwrap_or(answer.last_read);
            return Ok((answer.len(), index.and_then(|index| answer.get(index))));
        }
        let (nodes, work) = question.walk(vm)?;
        let result = (nodes.len(), index.and_then(|index| nodes.get(index).copied()));
        if work >= WORTH_KEEPING && question.query != Query::Attributes {
            let known = match extent {
                Extent::Children => answers.of_children.entry(root).or_default(),
                Extent::Descendants => answers.of_descendants.entry(root).or_default(),
                Extent::Anywhere => &mut answers.others,
            };
            let (members, last_read) = (nodes.iter().copied().collect(), index.unwrap_or(0));
            known.truncate(MOST_ANSWERS - 1);
            known.insert(0, Answer { question, front: nodes.into(), back: VecDeque::new(), members, last_read });
        }
        Ok(result)
    })
}

impl Answers {
    /// Has `follow` bring up to date each answer about the descendants of `holder` or of one of its ancestors.
    fn follow_below(&mut self, vm: &mut Vm, holder: Ref, follow: impl Fn(&mut Answer, &Vm) -> bool) {
        if self.of_descendants.is_empty() {
            return;
        }
        for root in inclusive_ancestors(vm, holder).collect::<Vec<_>>() {
            let Some(known) = self.of_descendants.get_mut(&root) else { continue };
            // An attribute that is vague must stay so unless the program asks again.
            known.retain_mut(|answer| vm.hushed(|vm| follow(answer, vm)) == (true, None));
        }
    }

    fn forget_others(&mut self, vm: &Vm, moved: Ref) {
        if !self.others.is_empty() && is_element(vm, moved) {
            let shapes_table = matches!(local_name(vm, moved).as_str(), "tr" | "thead" | "tbody" | "tfoot");
            self.others.retain(|answer| answer.question.query == Query::TableRows && !shapes_table);
        }
    }
}

pub(super) fn attached(vm: &mut Vm, node: Ref, parent: Ref) {
    vm.update_memo(|answers: &mut Answers, vm| {
        if let Some(known) = answers.of_children.get_mut(&parent) {
            known.retain_mut(|answer| answer.add_child(vm, node));
        }
        answers.follow_below(vm, parent, |answer, vm| answer.add_subtree(vm, node));
        answers.forget_others(vm, node);
    });
}

pub(super) fn detached(vm: &mut Vm, node: Ref, parent: Ref) {
    vm.update_memo(|answers: &mut Answers, vm| {
        if let Some(known) = answers.of_children.get_mut(&parent) {
            known.retain_mut(|answer| answer.remove(node));
        }
        answers.follow_below(vm, parent, |answer, vm| inclusive_descendants(vm, node).all(|it| answer.remove(it)));
        answers.forget_others(vm, node);
    });
}

pub(super) fn attribute_changed(vm: &mut Vm, element: Ref, name: &str) {
    vm.update_memo(|answers: &mut Answers, vm| {
        answers.others.retain(|answer| !answer.question.query.depends_on_attribute(name));
        let Some(holder) = parent(vm, element).filter(|_| matches!(name, "class" | "name")) else { return };
        answers.follow_below(vm, holder, |answer, vm| match answer.question.query.depends_on_attribute(name) {
            true if answer.question.admits(vm, element) => answer.members.contains(&element),
            true => answer.remove(element),
            false => true,
        });
    });
}

pub(super) fn rare_changed(vm: &mut Vm, key: Rare) {
    match key {
        Rare::IsQuirky | Rare::IsXml => forget(vm),
        Rare::Checked => vm.update_memo(|answers: &mut Answers, _| {
            answers.others.retain(|answer| answer.question.query != Query::SelectedOptions);
        }),
        _ => {}
    }
}

/// For a change to how names and classes are compared, which depends on a node's document.
pub(super) fn forget(vm: &mut Vm) {
    vm.update_memo(|answers: &mut Answers, _| {
        answers.of_descendants.clear();
        answers.others.clear();
    });
}
