//! News, passing notices and chat, kept until every page has had time to fetch them.

use std::collections::VecDeque;

use serde::Serialize;

use super::panels::Tone;
use super::protocol::Focus;
use crate::ecs::SharedSort;

/// How many of each are kept: of the news, and of all else.
const KEPT: usize = 200;

#[derive(Clone, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Notification {
    serial: u64,
    /// Who said it, for chat.
    speaker: Option<String>,
    /// When it happened, for news. Only news is listed in the log.
    pub date: Option<String>,
    pub text: String,
    pub tone: Tone,
    /// Where it happened.
    pub focus: Option<Focus>,
}

#[derive(Default)]
pub(super) struct Notifications {
    news: VecDeque<Notification>,
    others: VecDeque<Notification>,
    count: u64,
}

impl Notification {
    pub fn new(text: impl Into<String>, tone: Tone) -> Self {
        Self { text: text.into(), tone, ..Self::default() }
    }

    pub fn at(self, focus: Focus) -> Self {
        Self { focus: Some(focus), ..self }
    }
}

impl Notifications {
    pub fn notify(&mut self, text: impl Into<String>, tone: Tone) {
        self.push(Notification::new(text, tone));
    }

    pub fn announce(&mut self, news: Notification, date: String) {
        self.push(Notification { date: Some(date), ..news });
    }

    pub fn chat(&mut self, speaker: String, text: String) {
        self.push(Notification { speaker: Some(speaker), ..Notification::new(text, Tone::Plain) });
    }

    fn push(&mut self, notification: Notification) {
        let latest = if notification.date.is_some() { &mut self.news } else { &mut self.others };
        self.count += 1;
        latest.drain(..(latest.len() + 1).saturating_sub(KEPT));
        latest.push_back(Notification { serial: self.count, ..notification });
    }

    pub fn clear(&mut self) {
        *self = Self { count: self.count, ..Self::default() };
    }

    /// The news, latest first.
    pub fn log(&self) -> impl Iterator<Item = &Notification> {
        self.news.iter().rev()
    }

    pub fn since(&self, serial: u64) -> Vec<Notification> {
        let mut later = Vec::from_iter(
            self.news.iter().chain(&self.others).filter(|it| it.serial > serial).cloned(),
        );
        later.shared_sort_by_key(|it| it.serial);
        later
    }
}

#[test]
fn chat_does_not_push_news_out() {
    let mut notes = Notifications::default();
    (0..=KEPT).for_each(|it| {
        notes.announce(Notification::new(it.to_string(), Tone::Plain), "today".into())
    });
    (0..=KEPT).for_each(|_| notes.chat("Ann".into(), "hello".into()));
    assert_eq!((notes.since(0).len(), &notes.log().last().unwrap().text[..]), (2 * KEPT, "1"));
}
