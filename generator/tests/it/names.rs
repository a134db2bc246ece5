use std::collections::HashMap;

use surefoot_generator::Model;

use crate::support::{error, model, names};

/// Each line is a method, a path, an `operationId` or `-`, and the name expected.
const ROUTES: &str = "\
get    /v1/customers                        GetV1Customers           customers.list
post   /v1/customers                        -                        customers.create
get    /v1/customers/{id}                   -                        customers.get
put    /v1/customers/{id}                   -                        customers.replace
patch  /v1/customers/{id}                   -                        customers.update
delete /v1/customers/{id}                   -                        customers.delete
delete /v1/customers                        -                        customers.delete_all
get    /v1/customers/search                 -                        customers.search
get    /v1/customers/{id}/balance           -                        customers.get_balance
post   /v1/customers/{id}/verify            -                        customers.verify
get    /v1/customers/{id}/taxIDs            -                        customers.tax_ids.list
get    /api/test_clocks                     -                        test_clocks.list
get    /pets                                getPets                  pets.list
get    /pets/{petId}                        showPetById              pets.show
post   /pets/batch                          createPets               pets.create_batch
post   /pets/{petId}:adopt                  -                        pets.adopt
get    /disks/{disk}                        disk_view                disks.view
post   /invites                             inviteUser               invites.invite_user
get    /flows/{id}                          read_flow_flows__id__get flows.read
get    /msg                                 v1.message.list          message.list
get    /r/{owner}                           repos/list-for-owner     repos.list_for_owner
get    /vms                                 VirtualMachines_ListAll  virtual_machines.list_all
get    /exports                             ExportJobs_List          export_jobs.list
post   /chat.postMessage                    chat_postMessage         chat.post_message
get    /admin.apps.list                     admin_apps_list          admin.apps.list
get    /2010-04-01/Calls/{Sid}.json         FetchCall                calls.fetch
get    /namespaces/{ns}/jobs                listNamespacedJob        jobs.list
get    /v2/ledgers                          v2ListLedgers            v2.ledgers.list
get    /v3/widgets                          listWidgets              widgets.list
post   /logout                              -                        logout
get    /3d-models                           -                        n_3d_models.list";

fn with_routes<'a>(routes: impl IntoIterator<Item = &'a str>) -> Model {
    let mut paths = serde_json::json!({});
    for route in routes {
        let words: Vec<_> = route.split_whitespace().collect();
        paths[words[1]][words[0]] =
            serde_json::json!({ "operationId": Some(words[2]).filter(|id| *id != "-") });
    }
    model(&format!("paths: {paths}"))
}

fn by_route(model: &Model) -> HashMap<String, String> {
    let operations = model.operations.iter();
    operations
        .map(|o| {
            (
                format!("{} {}", o.descriptor.method.to_lowercase(), o.path),
                o.descriptor.name.clone(),
            )
        })
        .collect()
}

#[track_caller]
fn check<'a>(routes: impl IntoIterator<Item = &'a str> + Clone) {
    let named = by_route(&with_routes(routes.clone()));
    for route in routes {
        let words: Vec<_> = route.split_whitespace().collect();
        assert_eq!(named[&words[..2].join(" ")], words[3], "{route}");
    }
}

#[test]
fn operations_get_the_names_that_a_person_would_choose() {
    check(ROUTES.lines());
}

#[test]
fn a_name_does_not_depend_on_the_other_operations() {
    ROUTES.lines().for_each(|route| check([route]));
}

#[test]
fn an_operation_that_wants_a_taken_name_gets_another() {
    for newcomer in [
        "get  /v2/customers                     -        v2.customers.list",
        "get  /animals                          getPets  animals.get_pets",
        "get  /{shop}/pets                      getPets  pets.list_by_shop",
        "get  /v1/customers/{id}/verify/codes   -        customers.list_verify_codes",
        "get  /pending                          -        get_pending",
    ] {
        check([newcomer].into_iter().chain(ROUTES.lines()));
    }
}

#[test]
fn a_declared_name_wins_and_two_alike_are_refused() {
    let declared =
        model("paths: { /pets: { get: {} }, /z: { get: { x-surefoot: { name: pets.list } } } }");
    assert_eq!(names(&declared), ["pets.list_get", "pets.list"]);
    let twice = error(
        "paths:\n  /a: { get: { x-surefoot: { name: a.b } } }\n  /b: { get: { x-surefoot: { name: a.b.c } } }",
    );
    assert_eq!(twice.place.line, 5);
    assert!(twice.message.contains("`a.b.c` clashes"), "{twice}");
}
