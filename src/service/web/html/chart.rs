//! A figure by day, as a line in SVG.

use std::fmt::Write;

use maud::{Markup, html};

use super::format::{count, duration, percent};
use crate::service::web::api::health::{Day, Figures, Health};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    PassRate,
    Duration,
    QueueTime,
}

impl Measure {
    pub const ALL: [Self; 3] = [Self::PassRate, Self::Duration, Self::QueueTime];

    pub fn name(self) -> &'static str {
        match self {
            Self::PassRate => "Pass rate",
            Self::Duration => "Mean duration",
            Self::QueueTime => "Mean queue time",
        }
    }

    /// A dash where there is no figure.
    pub fn text_of(self, figures: &Figures) -> String {
        self.of(figures)
            .map_or_else(|| "–".to_owned(), |value| self.text(value))
    }

    fn of(self, figures: &Figures) -> Option<f64> {
        match self {
            Self::PassRate => figures.pass_rate,
            Self::Duration => figures.mean_duration_seconds,
            Self::QueueTime => figures.mean_queue_seconds,
        }
    }

    fn text(self, value: f64) -> String {
        if self == Self::PassRate {
            percent(value)
        } else {
            duration(value.round() as i64)
        }
    }

    /// The top of the axis: a round figure, and so is its half.
    fn ceiling(self, highest: f64) -> f64 {
        const ROUND: [f64; 14] = [
            10., 20., 40., 60., 120., 240., 360., 600., 1200., 1800., 2400., 3600., 5400., 7200.,
        ];
        match self {
            Self::PassRate => 1.0,
            _ => ROUND
                .into_iter()
                .find(|top| *top >= highest)
                .unwrap_or((highest / 7200.0).ceil() * 7200.0),
        }
    }
}

pub fn charts(health: &Health) -> Markup {
    html! { div.charts { @for measure in Measure::ALL { (chart(health, measure)) } } }
}

fn chart(health: &Health, measure: Measure) -> Markup {
    let days = health.days.as_slice();
    let top = measure.ceiling(
        days.iter()
            .filter_map(|day| measure.of(&day.figures))
            .fold(0.0, f64::max),
    );
    let width = 100.0 / days.len() as f64;
    let point = |index: usize, day: &Day| {
        Some((
            (index as f64 + 0.5) * width,
            100.0 - measure.of(&day.figures)? / top * 100.0,
        ))
    };
    let points: Vec<_> = days
        .iter()
        .enumerate()
        .filter_map(|(index, day)| point(index, day))
        .collect();
    let line = points.iter().fold(String::new(), |mut line, (x, y)| {
        let _ = write!(line, "{x:.2},{y:.2} ");
        line
    });
    let date = |day: &Day| day.day.format("%-d %b").to_string();
    html! {
        figure.chart {
            figcaption {
                span.label { (measure.name()) }
                strong { (measure.text_of(&health.period)) }
                (trend(health, measure))
            }
            div.plot {
                div.y aria-hidden="true" { span { (measure.text(top)) } span { (measure.text(top / 2.0)) } span { "0" } }
                svg role="img" aria-label={ (measure.name()) " by day" } {
                    @for y in ["0", "50%", "100%"] { line.rule x1="0" x2="100%" y1=(y) y2=(y) {} }
                    @if let (Some((first, _)), Some((last, _))) = (points.first(), points.last()) {
                        svg viewBox="0 0 100 100" preserveAspectRatio="none" {
                            polygon.area points=(format!("{first:.2},100 {line}{last:.2},100")) {}
                            polyline.line points=(line) {}
                        }
                    }
                    @for (index, day) in days.iter().enumerate() {
                        @if let Some((x, y)) = point(index, day) {
                            g.day {
                                title {
                                    (date(day)) ": " (measure.text_of(&day.figures)) ", "
                                    (count(day.figures.passed + day.figures.failed, "build"))
                                }
                                rect x=(share(x - width / 2.0)) width=(share(width)) height="100%" {}
                                circle cx=(share(x)) cy=(share(y)) r="3" {}
                            }
                        }
                    }
                }
                div.x aria-hidden="true" { span { @if let Some(first) = days.first() { (date(first)) } } span { "Today" } }
            }
        }
    }
}

/// The change against the period before.
fn trend(health: &Health, measure: Measure) -> Markup {
    let (Some(now), Some(before)) = (
        measure.of(&health.period),
        measure.of(&health.previous_period),
    ) else {
        return html! {};
    };
    let (size, is_better) = match measure {
        Measure::PassRate => (
            count(((now - before).abs() * 100.0).round() as i64, "point"),
            now > before,
        ),
        _ => (measure.text((now - before).abs()), now < before),
    };
    html! {
        @if !size.starts_with('0') {
            span.trend.better[is_better].worse[!is_better] title={ "Against the " (count(health.days.len(), "day")) " before" } {
                @if now > before { "↑ " } @else { "↓ " } (size)
            }
        }
    }
}

/// A length in SVG, from a percentage.
pub fn share(percentage: f64) -> String {
    format!("{percentage:.2}%")
}
