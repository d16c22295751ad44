use super::{create_context, create_key};
use crate::object::Dictionary;
use crate::*;
use fastrand::Rng;

#[test]
fn a_dictionary_matches_an_insertion_ordered_list() {
    let cx = &mut *create_context();
    for seed in 0..12 {
        let mut rng = Rng::with_seed(seed);
        // The smallest tables have no hash index, and the others are rebuilt many times.
        let key_count = [4, 30, 200][seed as usize % 3];
        let mut dictionary = Dictionary::new(cx, 0);
        let mut model: Vec<(usize, i32)> = Vec::new();
        for value in 0..1000 {
            let id = rng.usize(..key_count);
            let key = create_key(cx, id);
            let property = Property::data(value, Attributes::DEFAULT);
            match (dictionary.find(key), model.iter().position(|entry| entry.0 == id)) {
                (None, None) => {
                    dictionary = dictionary.insert(cx, key, property);
                    model.push((id, value));
                }
                (Some(entry), Some(index)) if rng.bool() => {
                    dictionary.remove(entry);
                    model.remove(index);
                }
                (Some(entry), Some(index)) => {
                    assert_eq!(dictionary.get(entry).value.as_int(), Some(model[index].1), "seed {seed}");
                    dictionary.set(entry, property);
                    model[index].1 = value;
                }
                _ => panic!("seed {seed}: the dictionary and the model disagree about key {id}"),
            }
            assert_eq!(dictionary.get_count(), model.len());
        }
        let copy = dictionary.copy(cx);
        assert_eq!(copy.iter_entries().count(), model.len());
        for (entry, &(id, value)) in copy.iter_entries().zip(&model) {
            assert_eq!(copy.find(create_key(cx, id)), Some(entry), "seed {seed}");
            assert_eq!(copy.get(entry).value.as_int(), Some(value), "seed {seed}");
        }
    }
}

#[test]
fn changing_the_keys_invalidates_the_enumeration_cache() {
    let cx = &mut *create_context();
    let object = Obj::new_plain(cx, 0);
    object.convert_to_dictionary(cx, 0);
    for id in 0..20 {
        let key = create_key(cx, id);
        object.init(cx, key, id, Attributes::DEFAULT);
        assert_eq!(object.get_enum_cache(cx).unwrap().get_keys().last(), Some(&key.0));
    }
    let first_key = create_key(cx, 0);
    object.remove_named(cx, first_key);
    let keys = object.get_enum_cache(cx).unwrap().get_keys();
    assert!(keys.len() == 19 && !keys.contains(&first_key.0));
}
