//! Line charts of a repository's daily figures, drawn in SVG.

use maud::{Markup, html};

use super::format::{count, duration, percent};
use crate::service::web::api::health::{Day, Figures, Health};

/// The choices for the top of a time axis, in seconds. Half of each is a round number too.
const AXIS_SECONDS: [f64; 14] = [
    10., 20., 40., 60., 120., 240., 360., 600., 1200., 1800., 2400., 3600., 5400., 7200.,
];
const TWO_HOURS: f64 = 7200.0;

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

    /// This measure's value in `figures` as text, or a dash if there is none.
    pub fn text_of(self, figures: &Figures) -> String {
        match self.value_of(figures) {
            Some(value) => self.format(value),
            None => "–".to_owned(),
        }
    }

    fn value_of(self, figures: &Figures) -> Option<f64> {
        match self {
            Self::PassRate => figures.pass_rate,
            Self::Duration => figures.mean_duration_seconds,
            Self::QueueTime => figures.mean_queue_seconds,
        }
    }

    fn format(self, value: f64) -> String {
        if self == Self::PassRate {
            percent(value)
        } else {
            duration(value.round() as i64)
        }
    }

    /// The value at the top of the vertical axis.
    fn axis_top(self, days: &[Day]) -> f64 {
        if self == Self::PassRate {
            return 1.0;
        }
        let values = days.iter().filter_map(|day| self.value_of(&day.figures));
        let highest = values.fold(0.0, f64::max);
        for top in AXIS_SECONDS {
            if top >= highest {
                return top;
            }
        }
        (highest / TWO_HOURS).ceil() * TWO_HOURS
    }
}

/// One day's position, in percent of the chart's size from its top left corner.
struct Point<'a> {
    day: &'a Day,
    x: f64,
    y: f64,
}

pub fn charts(health: &Health) -> Markup {
    html! { div.charts { @for measure in Measure::ALL { (chart(health, measure)) } } }
}

fn chart(health: &Health, measure: Measure) -> Markup {
    let days = health.days.as_slice();
    let top = measure.axis_top(days);
    let day_width = 100.0 / days.len() as f64;
    let mut points = Vec::new();
    for (index, day) in days.iter().enumerate() {
        if let Some(value) = measure.value_of(&day.figures) {
            points.push(Point {
                day,
                x: (index as f64 + 0.5) * day_width,
                y: 100.0 - value / top * 100.0,
            });
        }
    }
    html! {
        figure.chart {
            figcaption {
                span.label { (measure.name()) }
                strong { (measure.text_of(&health.period)) }
                (trend(health, measure))
            }
            div.plot {
                div.y aria-hidden="true" {
                    span { (measure.format(top)) } span { (measure.format(top / 2.0)) } span { "0" }
                }
                svg role="img" aria-label={ (measure.name()) " by day" } {
                    @for y in ["0", "50%", "100%"] { line.rule x1="0" x2="100%" y1=(y) y2=(y) {} }
                    (line_and_area(&points))
                    @for point in &points { (marker(point, measure, day_width)) }
                }
                div.x aria-hidden="true" {
                    span { @if let Some(first) = days.first() { (short_date(first)) } }
                    span { "Today" }
                }
            }
        }
    }
}

fn line_and_area(points: &[Point<'_>]) -> Markup {
    let (Some(first), Some(last)) = (points.first(), points.last()) else {
        return html! {};
    };
    let mut line = String::new();
    for point in points {
        line += &format!("{:.2},{:.2} ", point.x, point.y);
    }
    let area = format!("{:.2},100 {line}{:.2},100", first.x, last.x);
    html! {
        svg viewBox="0 0 100 100" preserveAspectRatio="none" {
            polygon.area points=(area) {}
            polyline.line points=(line) {}
        }
    }
}

/// A day's dot, with a tooltip that shows anywhere in the day's column.
fn marker(point: &Point<'_>, measure: Measure, day_width: f64) -> Markup {
    let figures = &point.day.figures;
    html! {
        g.day {
            title {
                (short_date(point.day)) ": " (measure.text_of(figures)) ", "
                (count(figures.passed + figures.failed, "build"))
            }
            rect x=(svg_percent(point.x - day_width / 2.0)) width=(svg_percent(day_width)) height="100%" {}
            circle cx=(svg_percent(point.x)) cy=(svg_percent(point.y)) r="3" {}
        }
    }
}

fn short_date(day: &Day) -> String {
    day.day.format("%-d %b").to_string()
}

/// The change from the previous period. It is left out if it rounds to zero.
fn trend(health: &Health, measure: Measure) -> Markup {
    let Some(now) = measure.value_of(&health.period) else {
        return html! {};
    };
    let Some(before) = measure.value_of(&health.previous_period) else {
        return html! {};
    };
    let difference = (now - before).abs();
    let (amount, is_better) = if measure == Measure::PassRate {
        ((difference * 100.0).round() as i64, now > before)
    } else {
        (difference.round() as i64, now < before)
    };
    if amount == 0 {
        return html! {};
    }
    let tooltip = format!(
        "Compared with the previous {}",
        count(health.days.len(), "day")
    );
    html! {
        span.trend.better[is_better].worse[!is_better] title=(tooltip) {
            @if now > before { "↑ " } @else { "↓ " }
            @if measure == Measure::PassRate { (count(amount, "point")) } @else { (duration(amount)) }
        }
    }
}

/// Formats a percentage as an SVG length.
pub fn svg_percent(percentage: f64) -> String {
    format!("{percentage:.2}%")
}
