//! The patterns of SHOW's LIKE, which ignore letter case.

#[derive(Clone, Copy, PartialEq)]
pub enum Piece {
    AnyRun,
    AnyOne,
    Exactly(char),
}

pub fn pattern(text: &str) -> Vec<Piece> {
    let mut characters = text.chars().flat_map(char::to_uppercase);
    std::iter::from_fn(|| {
        Some(match characters.next()? {
            '%' => Piece::AnyRun,
            '_' => Piece::AnyOne,
            '\\' => Piece::Exactly(characters.next().unwrap_or('\\')),
            other => Piece::Exactly(other),
        })
    })
    .collect()
}

pub fn is_like(pattern: &[Piece], name: &str) -> bool {
    let name: Vec<char> = name.chars().flat_map(char::to_uppercase).collect();
    let (mut piece, mut position) = (0, 0);
    let mut last_run = None;
    while let Some(character) = name.get(position) {
        match (pattern.get(piece), last_run) {
            (Some(Piece::AnyRun), _) => {
                (last_run, piece) = (Some((piece + 1, position)), piece + 1)
            }
            (Some(next), _) if [Piece::AnyOne, Piece::Exactly(*character)].contains(next) => {
                (piece, position) = (piece + 1, position + 1);
            }
            (_, Some((after, start))) => {
                (last_run, piece, position) = (Some((after, start + 1)), after, start + 1)
            }
            (_, None) => return false,
        }
    }
    pattern[piece..].iter().all(|rest| *rest == Piece::AnyRun)
}
