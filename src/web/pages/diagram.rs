//! An object's pipeline, drawn with data flowing downwards.

use askama::Template;
use foldhash::HashSet;
use frostwatch_core::model::{Node, ObjectId};

use super::kept::KeptFilters;
use super::known::findings_of;
use super::mark::Mark;
use super::pipeline::{Direction, neighbours};
use crate::export::{View, object_path};

const MAX_NODES: usize = 36;
/// At one distance from the object, so that a wide fan leaves room for what lies beyond it.
const MAX_ABREAST: usize = 5;
const WIDTH: usize = 212;
const HEIGHT: usize = 60;
const COLUMN: usize = WIDTH + 14;
const GAP: usize = 24;
const ROW: usize = HEIGHT + GAP;
/// Room for the edges that go round other nodes.
const MARGIN: usize = 24;
const LONGEST_NAME: usize = 24;

#[derive(Template)]
#[template(path = "diagram.html")]
pub struct Diagram {
    width: usize,
    height: usize,
    nodes: Vec<Drawn>,
    /// SVG path data.
    edges: Vec<String>,
    pub left_out: usize,
    kept: KeptFilters,
}

struct Drawn {
    x: usize,
    y: usize,
    href: String,
    id: ObjectId,
    place: String,
    label: String,
    mark: Mark,
    is_current: bool,
}

impl Diagram {
    /// `None` if nothing is known to feed the object or to read it. `reached` is all upstream and all downstream of it.
    pub fn around(
        view: &View,
        id: &ObjectId,
        reached: [&[Node]; 2],
        kept: KeptFilters,
    ) -> Option<Self> {
        let lineage = &*view.lineage;
        let centre = lineage.node(id)?;
        let nodes = nearest(view, centre);
        let place = |node: Node| nodes.iter().position(|chosen| *chosen == node);
        let inputs: Vec<Vec<usize>> = nodes
            .iter()
            .map(|node| {
                neighbours(lineage, *node, Direction::Upstream)
                    .filter_map(place)
                    .collect()
            })
            .collect();
        let (corners, columns, rows) = lay_out(&inputs);
        let edges = inputs
            .iter()
            .enumerate()
            .flat_map(|(to, inputs)| inputs.iter().map(move |from| (*from, to)));
        let draw = |(node, &(x, y)): (&Node, _)| {
            let id = lineage.id(*node);
            let (href, label) = (
                object_path(&view.account.label, id),
                shortened(id.name.name()),
            );
            let place = shortened(&id.name.parts()[..2].join("."));
            Drawn {
                x,
                y,
                href,
                id: id.clone(),
                place,
                label,
                mark: Mark::of(view, id),
                is_current: *node == centre,
            }
        };
        (nodes.len() > 1).then(|| Self {
            width: columns * COLUMN - (COLUMN - WIDTH) + 2 * MARGIN,
            height: (rows - 1) * ROW + HEIGHT + 2 * GAP,
            kept,
            edges: edges
                .map(|(from, to)| edge(corners[from], corners[to], lane(columns, from)))
                .collect(),
            nodes: nodes.iter().zip(&corners).map(draw).collect(),
            left_out: HashSet::from_iter(reached.into_iter().flatten()).len() + 1 - nodes.len(),
        })
    }
}

/// Steps upstream and downstream in turn. Where a step reaches too many, those in trouble stay.
fn nearest(view: &View, centre: Node) -> Vec<Node> {
    let mut chosen = vec![centre];
    let mut fronts = [
        (Direction::Upstream, vec![centre]),
        (Direction::Downstream, vec![centre]),
    ];
    while fronts.iter().any(|(_, front)| !front.is_empty()) {
        for (direction, front) in &mut fronts {
            let reached = front
                .iter()
                .flat_map(|node| neighbours(&view.lineage, *node, *direction));
            let mut next: Vec<Node> = reached.filter(|node| !chosen.contains(node)).collect();
            next.sort_by_cached_key(|node| {
                let marks = findings_of(view, view.lineage.id(*node)).map(Mark::of_finding);
                (marks.min().unwrap_or(Mark::Healthy), *node)
            });
            next.dedup();
            next.truncate(MAX_ABREAST.min(MAX_NODES - chosen.len()));
            chosen.extend(&next);
            *front = next;
        }
    }
    chosen
}

/// Puts each node below its inputs. A cycle is cut at its first node.
fn rows(inputs: &[Vec<usize>]) -> Vec<usize> {
    let mut rows: Vec<Option<usize>> = vec![None; inputs.len()];
    loop {
        let waiting = || (0..inputs.len()).filter(|node| rows[*node].is_none());
        let ready = waiting().find(|node| inputs[*node].iter().all(|input| rows[*input].is_some()));
        let Some(node) = ready.or_else(|| waiting().next()) else {
            break;
        };
        rows[node] = Some(
            inputs[node]
                .iter()
                .filter_map(|input| Some(rows[*input]? + 1))
                .max()
                .unwrap_or(0),
        );
    }
    let mut rows: Vec<usize> = rows.into_iter().flatten().collect();
    // A short branch moves down to what it feeds, so that its edges cross fewer rows.
    for _ in 0..inputs.len() {
        for node in 0..inputs.len() {
            let readers = (0..inputs.len()).filter(|reader| inputs[*reader].contains(&node));
            let highest = readers.map(|reader| rows[reader]).min().unwrap_or(0);
            rows[node] = rows[node].max(highest.saturating_sub(1));
        }
    }
    rows
}

/// Each node's top left corner, and the number of columns and of rows.
fn lay_out(inputs: &[Vec<usize>]) -> (Vec<(usize, usize)>, usize, usize) {
    let rows = rows(inputs);
    let members = |row: usize| {
        (0..rows.len())
            .filter(|node| rows[*node] == row)
            .collect::<Vec<_>>()
    };
    let mut table: Vec<Vec<usize>> = (0..rows.len())
        .map(members)
        .filter(|row| !row.is_empty())
        .collect();
    let (columns, row_count) = (table.iter().map(Vec::len).max().unwrap_or(1), table.len());
    let readers = |node| {
        (0..inputs.len())
            .filter(|reader| inputs[*reader].contains(&node))
            .collect()
    };
    let readers: Vec<Vec<usize>> = (0..inputs.len()).map(readers).collect();
    let mut corners = vec![(0, 0); inputs.len()];
    // Each node moves towards its inputs, and then towards its readers, so that few edges cross.
    let (down, up) = (
        (0..row_count).map(|row| (row, inputs)),
        (0..row_count).rev().map(|row| (row, &readers[..])),
    );
    for (row, pulls) in down.chain(up) {
        let mean_x = |of: &[usize]| {
            of.iter()
                .map(|other| corners[*other].0)
                .sum::<usize>()
                .checked_div(of.len())
        };
        table[row].sort_by_key(|node| mean_x(&pulls[*node]).unwrap_or(corners[*node].0));
        let left = MARGIN + (columns - table[row].len()) * COLUMN / 2;
        for (column, node) in table[row].iter().enumerate() {
            corners[*node] = (left + column * COLUMN, GAP + row * ROW);
        }
    }
    (corners, columns, row_count)
}

/// A line to the right of every box. Edges from different nodes take turns, so that few lie on each other.
fn lane(columns: usize, from: usize) -> usize {
    MARGIN + columns * COLUMN - (COLUMN - WIDTH) + 6 + from % 4 * 5
}

/// An edge that skips a row, or runs upwards, keeps to the gaps between rows and to its lane.
fn edge((from_x, from_y): (usize, usize), (to_x, to_y): (usize, usize), lane: usize) -> String {
    if to_y == from_y + ROW {
        let (start, end, middle) = (
            from_x + WIDTH / 2,
            to_x + WIDTH / 2,
            to_y - (ROW - HEIGHT) / 2,
        );
        format!(
            "M{start} {}C{start} {middle} {end} {} {end} {}v5",
            from_y + HEIGHT,
            middle - 6,
            to_y - 7
        )
    } else {
        let (start, end) = (from_x + WIDTH * 3 / 4, to_x + WIDTH * 3 / 4);
        let (bottom, below, above) = (from_y + HEIGHT, from_y + HEIGHT + GAP / 4, to_y - GAP / 2);
        format!(
            "M{start} {bottom}V{below}H{lane}V{above}H{end}V{}",
            to_y - 2
        )
    }
}

/// Keeps both ends, because names in one pipeline often differ only in their last word.
fn shortened(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= LONGEST_NAME {
        return name.to_owned();
    }
    let half = LONGEST_NAME / 2;
    letters[..half - 1]
        .iter()
        .chain(&['…'])
        .chain(&letters[letters.len() - half..])
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn short_branch_stands_just_above_what_it_feeds() {
        assert_eq!(rows(&[vec![], vec![0], vec![1, 3], vec![]]), [0, 1, 2, 1]);
    }

    #[test]
    fn sources_stand_on_the_side_of_what_they_feed() {
        let (corners, ..) = lay_out(&[vec![], vec![], vec![], vec![0, 2], vec![1]]);
        assert!(
            corners[3].0 < corners[4].0 && corners[0].0.max(corners[2].0) < corners[1].0,
            "{corners:?}"
        );
    }

    #[test]
    fn edge_that_skips_a_row_passes_no_box() {
        let (corners, columns, _) = lay_out(&[vec![], vec![0], vec![0], vec![0], vec![0, 1]]);
        let path = edge(corners[0], corners[4], lane(columns, 0));
        let numbers = path
            .split(char::is_alphabetic)
            .skip(2)
            .map(|it| it.parse().unwrap());
        let [below, side, above, ..] = Vec::<usize>::from_iter(numbers)[..] else {
            panic!("{path}");
        };
        for (x, y) in corners {
            assert!(
                side > x + WIDTH
                    && [below, above]
                        .iter()
                        .all(|it| !(y..=y + HEIGHT).contains(it))
            );
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn nodes_never_overlap_even_in_cycles(inputs in (1..12_usize).prop_flat_map(|n| vec(vec(0..n, 0..3), n))) {
            let (corners, columns, rows) = lay_out(&inputs);
            for (index, (x, y)) in corners.iter().enumerate() {
                prop_assert!(x + WIDTH <= MARGIN + columns * COLUMN && *y < rows * ROW);
                prop_assert!(corners[..index].iter().all(|other| other.1 != *y || other.0.abs_diff(*x) >= WIDTH));
            }
        }
    }
}
