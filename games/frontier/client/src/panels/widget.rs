//! The few widgets that the panels are made of.

use bevy::prelude::*;

use super::actions::Action;
use crate::palette;

#[derive(Resource)]
pub struct Fonts([Handle<Font>; 2]);

impl FromWorld for Fonts {
    fn from_world(world: &mut World) -> Self {
        Self(
            [notosans::REGULAR_TTF, notosans::BOLD_TTF]
                .map(|it| world.add_asset(Font::from_bytes(it.into()))),
        )
    }
}

impl Fonts {
    fn regular(&self, size: f32) -> TextFont {
        TextFont::from_font_size(size).with_font(self.0[0].clone())
    }

    pub fn bold(&self, size: f32) -> TextFont {
        TextFont::from_font_size(size)
            .with_font(self.0[1].clone())
            .with_font_weight(FontWeight::BOLD)
    }
}

#[derive(PartialEq)]
pub enum Widget {
    /// A box of this many pixels in width, or as wide as its contents.
    Card(Option<f32>, Vec<Widget>),
    Row(Vec<Widget>),
    /// A row that wraps.
    Flow(Vec<Widget>),
    /// Takes up what is left of a row.
    Space,
    Text(String, Color),
    Heading(String, f32, Color),
    /// A faction's colour.
    Dot(Color),
    /// A share from 0 to 1.
    Bar(f32, Color),
    /// It is greyed if it has no action.
    Button(String, Option<Action>),
    MainButton(String, Action),
}

pub fn text(text: impl Into<String>) -> Widget {
    Widget::Text(text.into(), palette::TEXT)
}

pub fn muted(text: impl Into<String>) -> Widget {
    Widget::Text(text.into(), palette::MUTED)
}

pub fn heading(text: impl Into<String>) -> Widget {
    Widget::Heading(text.into(), 18.0, palette::TEXT)
}

pub fn button(label: impl Into<String>, action: impl Into<Option<Action>>) -> Widget {
    Widget::Button(label.into(), action.into())
}

/// A button's colour while the pointer is elsewhere.
#[derive(Component)]
pub struct Resting(Color);

impl Widget {
    pub fn spawn(&self, parent: &mut ChildSpawnerCommands, fonts: &Fonts) {
        let round =
            |radius: f32| Node { border_radius: BorderRadius::all(px(radius)), ..default() };
        let row = Node {
            align_items: AlignItems::Center,
            column_gap: px(8),
            row_gap: px(6),
            ..default()
        };
        let mut add_button =
            |label: &String, action: Option<Action>, (fill, ink), font, height: f32| {
                let node = Node {
                    min_height: px(height),
                    padding: UiRect::axes(px(11), px(3)),
                    align_items: AlignItems::Center,
                    justify_content: JustifyContent::Center,
                    ..round(6.0)
                };
                let mut button = parent.spawn((
                    node,
                    BackgroundColor(fill),
                    children![(Text::new(label), font, TextColor(ink), Pickable::IGNORE)],
                ));
                action.inspect(|&action| _ = button.insert((Button, action, Resting(fill))));
            };
        let (mut entity, children) = match self {
            Self::Button(label, None) => {
                return add_button(
                    label,
                    None,
                    (palette::BUTTON.with_alpha(0.25), palette::MUTED),
                    fonts.regular(14.0),
                    28.0,
                );
            }
            Self::Button(label, action) => {
                return add_button(
                    label,
                    *action,
                    (palette::BUTTON, palette::TEXT),
                    fonts.regular(14.0),
                    28.0,
                );
            }
            Self::MainButton(label, action) => {
                return add_button(
                    label,
                    Some(*action),
                    (palette::GOLD, palette::NIGHT),
                    fonts.bold(17.0),
                    42.0,
                );
            }
            Self::Card(width, children) => {
                let node = Node {
                    width: width.map_or(Val::Auto, px),
                    flex_direction: FlexDirection::Column,
                    row_gap: px(8),
                    padding: UiRect::axes(px(16), px(12)),
                    border: UiRect::all(px(1)),
                    ..round(10.0)
                };
                let shadow =
                    BoxShadow::new(Color::BLACK.with_alpha(0.6), px(0), px(4), px(0), px(10));
                (
                    parent.spawn((
                        node,
                        BackgroundColor(palette::CARD),
                        BorderColor::all(palette::EDGE),
                        shadow,
                    )),
                    &children[..],
                )
            }
            Self::Row(children) => (parent.spawn(row), &children[..]),
            Self::Flow(children) => (
                parent.spawn(Node { flex_wrap: FlexWrap::Wrap, column_gap: px(6), ..row }),
                &children[..],
            ),
            Self::Space => {
                (parent.spawn(Node { flex_grow: 1.0, min_width: px(8), ..default() }), &[][..])
            }
            Self::Text(text, colour) => {
                (parent.spawn((Text::new(text), fonts.regular(14.0), TextColor(*colour))), &[][..])
            }
            Self::Heading(text, size, colour) => {
                (parent.spawn((Text::new(text), fonts.bold(*size), TextColor(*colour))), &[][..])
            }
            Self::Dot(colour) => (
                parent.spawn((
                    Node { width: px(14), height: px(14), flex_shrink: 0.0, ..round(7.0) },
                    BackgroundColor(*colour),
                )),
                &[][..],
            ),
            Self::Bar(share, colour) => {
                let fill = (
                    Node { width: percent(share.clamp(0.0, 1.0) * 100.0), ..round(3.0) },
                    BackgroundColor(*colour),
                );
                (
                    parent.spawn((
                        Node { height: px(6), ..round(3.0) },
                        BackgroundColor(palette::NIGHT),
                        children![fill],
                    )),
                    &[][..],
                )
            }
        };
        entity.with_children(|parent| children.iter().for_each(|it| it.spawn(parent, fonts)));
    }
}

pub fn light_buttons(
    mut buttons: Query<(&Interaction, &Resting, &mut BackgroundColor), Changed<Interaction>>,
) {
    for (interaction, resting, mut colour) in &mut buttons {
        colour.0 =
            if *interaction == Interaction::None { resting.0 } else { resting.0.lighter(0.05) };
    }
}
