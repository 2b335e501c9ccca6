use crate::testing::*;

#[test]
fn channel_is_quiet_when_usable_gone_or_its_rejections_are_old() {
    let mut world = World::new();
    world.channel("BROKEN", "ERR_CHANNEL_MUST_BE_REOPENED");
    world.channel("REJECTS", "SUCCESS").last_rejection = Some(ago("59m"));
    world.channel("REJECTED", "SUCCESS").last_rejection = Some(ago("61m"));
    world.channel("SLOW", "ACTIVE").latency = Some(span("61s"));
    world.channel("QUICK", "ACTIVE").latency = Some(span("60s"));
    world.channel("EXPIRED", "ANYTHING");
    world.channels[5].status = None;
    assert_eq!(
        world.findings(),
        [
            "BROKEN channel_unhealthy critical",
            "REJECTS channel_rejecting_rows warning",
            "SLOW channel_slow warning"
        ]
    );
}
