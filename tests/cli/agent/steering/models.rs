use super::*;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0";

fn has_image(request: &Received) -> bool {
    request.text().contains("data:image/png;base64,iVBORw0KGgoAAAA=")
}

#[test]
fn an_image_goes_once_to_a_model_with_vision_and_to_no_other() {
    let (project, server) = (project(), Server::new(texts(3)));
    project.write("a shot.png", PNG);
    write_user_settings(&project, "models.'compatible/blind'.vision = false");
    agent(&project, &server, &["Look", "--attach", "greet.py"]).expect(2).says("not a PNG");
    piped(&project, &server, &[], "/attach a shot.png\nLook\nAgain\n/model compatible/blind\nMore\n").expect(0);
    assert_eq!(Vec::from_iter(server.requests().iter().map(|it| it.text().matches("data:image").count())), [1, 1, 0]);
}

#[test]
fn a_model_without_vision_hands_the_path_to_one_with_it() {
    let project = project();
    let shot = project.home().join("shot.png");
    std::fs::write(&shot, PNG).unwrap();
    let shot = shot.to_str().unwrap();
    write_user_settings(&project, "models.'compatible/m'.vision = false\nmodes.vision.model = 'compatible/eyes'");
    let hand_over = Answer::call("delegate", json!({"mode": "vision", "task": "Describe", "images": [shot]}));
    let server = Server::new([vec![hand_over.clone()], texts(4), vec![hand_over], texts(1)].concat());
    agent(&project, &server, &["Look", "--attach", shot]).expect(0);
    // This mode cannot delegate, so the program does.
    agent(&project, &server, &["Look", "--attach", shot, "--mode", "ask"]).expect(0);
    // Here the user has not attached it.
    agent(&project, &server, &["Look"]).expect(0);
    let requests = server.requests();
    assert_eq!(models(&server), ["m", "eyes", "m", "eyes", "m", "m", "m"]);
    assert!(requests.iter().all(|request| has_image(request) == (request.body["model"] == "eyes")));
    assert!(requests[0].last().contains(shot) && requests[2].last().contains("Answer 1."));
    assert!(requests[4].last().contains("Answer 3.") && requests[6].last().contains("outside the project"));
}

const ROUTES: &str = "[auto]\nstronger = ['compatible/small', 'compatible/strong']\nroutes = [
    { images = true, model = 'compatible/eyes' },
    { mode = 'ask', model = 'compatible/talker' },
    { min-context = 5000, model = 'compatible/wide' },
    { model = 'compatible/small' },
]\n[models.'compatible/small']\ncontext = 8000";

#[test]
fn auto_routes_by_mode_images_and_size_and_the_budget_follows() {
    let (project, server) = (project(), Server::new(texts(4)));
    let auto = |lines: &str| Run::of(&mut command(&project, &server, "auto", &[]), Some(lines.as_bytes()));
    auto("One\n").expect(2).says("no-route");
    write_user_settings(&project, ROUTES);
    project.write("shot.png", PNG);
    auto("One\n/mode ask\nTwo\n/attach shot.png\nThree\n").expect(0);
    let large: String = (0..2000).map(|number| format!("value_{number} = {number}\n")).collect();
    project.write("large.py", &large);
    auto("Four\n").expect(0);
    assert_eq!(models(&server), ["small", "talker", "eyes", "wide"]);
    assert!(server.requests()[3].text().contains(&large));
}

#[test]
fn auto_moves_to_a_stronger_model_after_repeated_failures() {
    let project = project();
    write_user_settings(&project, ROUTES);
    let server = Server::new([edit("howdy", "hi"), edit("hello", "ho"), edit("ho", "hi"), Answer::text("Yes.")]);
    Run::of(&mut command(&project, &server, "auto", &["Say hi", "--test", "grep -q hi greet.py"]), None)
        .expect(checked_status());
    project.ap(&["agent", "--resume", "Is it done?"]).expect(checked_status());
    assert_eq!(models(&server), ["small", "small", "strong", "small"]);
    server.assert_history_only_grew();
}
