// Follows the id that an iteration hands to its callback.
#pragma once

#include <utility>

#include "hdf5/wrapped.h"

namespace rollcall::hdf5 {

// An iteration gives its callback an id of HDF5's own making, under which the program goes on to open things.
class Iteration {
  public:
    Iteration(Library& library, const Wrapped& call, const Operation& operation)
        : library_(library),
          operation_(operation),
          callback_(call.get(Arg::callback)),
          data_(call.get(Arg::callback_data)) {
        if (callback_ == 0) return;
        call.set(Arg::callback, call.which == Call::H5Giterate ? reinterpret_cast<Word>(&step<Word>)
                                                               : reinterpret_cast<Word>(&step<Word, Word>));
        call.set(Arg::callback_data, reinterpret_cast<Word>(this));
    }
    ~Iteration() {
        if (adopted_ == 0 || !recording()) return;
        const Held held = Observed::hold();
        if (Object* object = library_.object(held, adopted_)) remove_object(held, object);
        forget(held, library_, adopted_);
    }
    Iteration(const Iteration&) = delete;
    Iteration& operator=(const Iteration&) = delete;

  private:
    template <class... Details>
    static int step(Id id, Details... details, Iteration* iteration) {
        if (!std::exchange(iteration->begun_, true)) iteration->adopt(id);
        return reinterpret_cast<int (*)(Id, Details..., Word)>(iteration->callback_)(id, details..., iteration->data_);
    }

    void adopt(Id id) {
        if (!recording() || object_of(library_, id) != nullptr) return;
        const ObjectKind kind = kind_of_id(library_.ask(Query::H5Iget_type, id));
        remember(library_, id,
                 observer().adopt(operation_.location, kind, operation_.name != nullptr ? operation_.name : "."));
        adopted_ = id;
    }

    Library& library_;
    const Operation& operation_;
    Word callback_;
    Word data_;
    Id adopted_ = 0;
    bool begun_ = false;
};

}  // namespace rollcall::hdf5
