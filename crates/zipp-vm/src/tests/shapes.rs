use super::{create_context, create_key};
use crate::shape::Shape;
use crate::watchpoint::Representation;
use crate::*;
use fastrand::Rng;

fn create_object(cx: &mut Context, key_ids: &[usize]) -> Obj {
    let object = Obj::new_plain(cx, 0);
    for &id in key_ids {
        let key = create_key(cx, id);
        object.init(cx, key, id, Attributes::DEFAULT);
    }
    object
}

#[test]
fn objects_share_a_shape_exactly_when_their_keys_are_in_the_same_order() {
    let cx = &mut *create_context();
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let mut key_ids: Vec<usize> = (0..rng.usize(1..40)).collect();
        rng.shuffle(&mut key_ids);
        let first = create_object(cx, &key_ids);
        if seed % 10 == 0 {
            cx.collect(Collection::Major);
        }
        let mut other_ids = key_ids.clone();
        if rng.bool() {
            rng.shuffle(&mut other_ids);
        }
        let second = create_object(cx, &other_ids);
        assert_eq!(first.get_shape_id() == second.get_shape_id(), key_ids == other_ids, "seed {seed}");
    }
}

#[test]
fn named_properties_match_an_insertion_ordered_list() {
    let cx = &mut *create_context();
    for seed in 0..24 {
        let mut rng = Rng::with_seed(seed);
        // 400 keys exceed the largest shape, so the object becomes a dictionary without any deletion.
        let key_count = [8, 60, 400][seed as usize % 3];
        let object = Obj::new_plain(cx, rng.usize(..12));
        let mut model: Vec<(usize, f64, Attributes)> = Vec::new();
        for step in 0..300 {
            let id = rng.usize(..key_count);
            let key = create_key(cx, id);
            let number = f64::from(step) / 2.0;
            let attributes = if rng.u8(..8) == 0 { Attributes::HIDDEN } else { Attributes::DEFAULT };
            let property = Property::data(number, attributes);
            match model.iter().position(|entry| entry.0 == id) {
                None => {
                    object.add_named(cx, key, property);
                    model.push((id, number, attributes));
                }
                Some(index) if seed % 2 == 0 && rng.u8(..4) == 0 => {
                    object.remove_named(cx, key);
                    model.remove(index);
                }
                Some(index) => {
                    object.replace_named(cx, key, property);
                    model[index] = (id, number, attributes);
                }
            }
        }
        let keys = object.ordinary_own_keys(cx, 0);
        assert_eq!(keys.len(), model.len(), "seed {seed}");
        for (index, &(id, number, attributes)) in model.iter().enumerate() {
            let key = create_key(cx, id);
            let property = object.get_own_named(cx, key).unwrap();
            assert_eq!(keys[index], key.0, "seed {seed}");
            assert_eq!((property.value.as_number(), property.attributes), (Some(number), attributes), "seed {seed}");
        }
    }
}

#[test]
fn stores_widen_a_field_and_fire_its_watchpoint() {
    let cx = &mut *create_context();
    let object = create_object(cx, &[0]);
    let key = create_key(cx, 0);
    let field = object.get_shape().field.unwrap();
    assert!(field.is_constant() && field.is_valid());
    let steps = [
        (Value::from_int32(1), Representation::Int32),
        (Value::from_double(0.5), Representation::Number),
        (Value::NULL, Representation::Any),
    ];
    for (value, expected) in steps {
        let version = field.get_version();
        object.write_named(cx, key, value);
        assert_eq!(field.get_representation(), expected);
        assert!(!field.is_constant() && field.get_version() != version);
    }
}

#[test]
fn a_transition_fires_the_stability_watchpoint() {
    let cx = &mut *create_context();
    let shape = create_object(cx, &[0]).get_shape();
    let stability = Shape::get_stability_watchpoint(cx, shape).unwrap();
    create_object(cx, &[0]);
    assert!(stability.is_valid());
    create_object(cx, &[0, 1]);
    assert!(!stability.is_valid() && Shape::get_stability_watchpoint(cx, shape).is_none());
}
