use super::model::Newest;
use crate::testing::*;

#[test]
fn no_row_is_stale_and_a_row_from_the_future_is_unknown() {
    let mut world = World::new();
    world.check("EMPTY", Newest::Empty);
    world.check("FUTURE", Newest::At(NOW + span("25h")));
    world.check("SOON", Newest::At(NOW + span("20m")));
    world.check("LOCAL_TIME", Newest::At(NOW + span("6h")));
    assert!(world.finding("LOCAL_TIME").fix.contains("timezone"));
    world.check("FRESH", Newest::At(ago("1h")));
    world.check("OLD", Newest::At(ago("7h")));
    assert_eq!(
        world.findings(),
        [
            "EMPTY data_stale critical",
            "FUTURE freshness_unknown warning",
            "LOCAL_TIME freshness_unknown warning",
            "OLD data_stale critical"
        ]
    );
}

#[test]
fn stale_data_is_blamed_on_a_downstream_table_that_nothing_pulls() {
    let mut world = World::new();
    world.table("UNPULLED", "DOWNSTREAM", "3d", &["SOURCE"]);
    world.table("BELOW", "", "3d", &["UNPULLED"]);
    world.table("BY_HAND", "DOWNSTREAM", "1m", &["SOURCE"]);
    for (bare, is_blamed) in [("UNPULLED", true), ("BELOW", true), ("BY_HAND", false)] {
        world.check(bare, Newest::At(ago("3d")));
        assert_eq!(
            world
                .finding(bare)
                .message
                .contains("Nothing refreshes D.S.UNPULLED"),
            is_blamed,
            "{bare}"
        );
    }
}
