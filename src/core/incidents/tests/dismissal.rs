use super::support::*;
use crate::faults::Outcome;
use crate::incidents::DismissalError;
use crate::testing::*;

fn dismissed(times: &[&str]) -> (World, Memory, String) {
    let mut world = World::new();
    failing(&mut world, "A", "", DIVISION, times);
    let mut memory = incidents_of(&world);
    let id = memory.open[0].id.clone();
    let Memory { faults, incidents } = &mut memory;
    incidents
        .dismiss(&id, "It is being retired", faults, NOW)
        .unwrap();
    memory.restart();
    later(&mut memory, &mut world, "2h");
    (world, memory, id)
}

#[test]
fn dismissed_fault_is_info_across_a_restart_and_more_of_the_same() {
    let (mut world, mut memory, _) = dismissed(&["15m", "10m", "5m"]);
    add_failure(&mut world, "A", NOW + span("1h"), DIVISION);
    later(&mut memory, &mut world, "1m");
    assert_eq!(lines(&memory.faults.findings()), ["A task_failing info"]);
    let [incident] = &Vec::from_iter(memory.all())[..] else {
        panic!()
    };
    assert_eq!(incident.outcome, Some(Outcome::Dismissed));
    assert!(
        incident
            .events
            .iter()
            .any(|it| it.text.ends_with("It is being retired"))
    );
}

#[test]
fn dismissed_fault_alerts_again_when_it_gets_worse() {
    let higher_severity = |world: &mut World| {
        add_failure(world, "A", NOW + span("1m"), DIVISION);
        add_failure(world, "A", NOW + span("2m"), DIVISION);
    };
    let another_error =
        |world: &mut World| add_failure(world, "A", NOW + span("1m"), "Error parsing JSON");
    let failure_after_a_deployment = |world: &mut World| {
        world.tasks[0].header.created_on = Some(NOW + span("1m"));
        add_failure(world, "A", NOW + span("2m"), DIVISION);
    };
    for worsen in [higher_severity, another_error, failure_after_a_deployment] {
        let (mut world, mut memory, id) = dismissed(&["5m"]);
        worsen(&mut world);
        later(&mut memory, &mut world, "1m");
        assert_eq!(alerts(&memory).len(), 1);
        assert_ne!(memory.open[0].id, id);
    }
}

#[test]
fn undoing_reopens_the_same_incident_even_from_the_record() {
    let (mut world, mut memory, id) = dismissed(&["5m"]);
    let now = NOW + world.elapsed;
    let Memory { faults, incidents } = &mut memory;
    assert_eq!(
        incidents.undo_dismissal("other", faults, now),
        Err(DismissalError::Unknown)
    );
    incidents.undo_dismissal(&id, faults, now).unwrap();
    assert_eq!(
        incidents.undo_dismissal(&id, faults, now),
        Err(DismissalError::NotDismissed)
    );
    later(&mut memory, &mut world, "1m");
    assert_eq!(alerts(&memory), ["A warning"]);
    assert_eq!(Vec::from_iter(memory.all().map(|it| &it.id)), [&id]);
}
