// An argument that the standard ignores on this rank may be anything, so it is not even read.
#include "mpi/argument_checks.h"

#include "mpi/query.h"
#include "mpi/reductions.h"

namespace rollcall::mpi {
namespace {

using format::Certainty;
using format::Fault;
using format::Mistake;

// The roles that describe one buffer. A row has a count or an array of them, and likewise a type.
struct DataRoles {
    Arg buffer = Arg::limit;
    Arg count = Arg::limit;
    Arg type = Arg::limit;
    Arg counts = Arg::limit;
    Arg offsets = Arg::limit;
    Arg types = Arg::limit;
};
constexpr DataRoles sent_roles{Arg::send_buffer, Arg::send_count,   Arg::send_type,
                               Arg::send_counts, Arg::send_offsets, Arg::send_types};
constexpr DataRoles received_roles{Arg::receive_buffer, Arg::receive_count,   Arg::receive_type,
                                   Arg::receive_counts, Arg::receive_offsets, Arg::receive_types};

class ArgumentCheck {
  public:
    ArgumentCheck(Held& held, State& state, const AnyArguments& call, const format::Scope* scope, bool large)
        : held_(held), state_(state), abi_(state.abi), call_(call), row_(call.row), large_(large) {
        if (scope != nullptr) members_ = scope->members;
    }

    Mistake run() {
        for (std::size_t place = 0; place < row_.parameters.size(); ++place) check_alone(row_.parameters[place]);
        // The rest reads arrays, and asks MPI about types.
        if (is_proved()) return found_;
        if (row_.shape == Shape::object) {
            check_construction();
        } else if (has(Arg::comm) && row_.has(Trait::collective)) {
            if (members_) check_collective();
        } else {
            check_transfer();
        }
        return found_;
    }

  private:
    [[nodiscard]] bool has(Arg role) const { return role != Arg::limit && row_.has(role); }
    [[nodiscard]] int integer(Arg role) const { return call_.get<int>(role); }
    [[nodiscard]] std::int64_t count(Arg role) const { return large_ ? call_.get<std::int64_t>(role) : integer(role); }
    [[nodiscard]] std::int64_t count_at(Arg role, int at) const {
        return large_ ? call_.get<const std::int64_t*>(role)[at] : call_.get<const int*>(role)[at];
    }
    [[nodiscard]] Word handle(Arg role) const { return abi_.handle(call_.get(role)); }
    [[nodiscard]] bool is_in_place(Arg role) const { return has(role) && call_.get(role) == abi_.in_place; }
    [[nodiscard]] bool is_proved() const {
        return found_.fault != Fault::none && found_.certainty == Certainty::proved;
    }

    [[nodiscard]] bool is_inter() const { return members_->second_group != 0; }
    // How many ranks the call can name: on an intercommunicator, those of the other group.
    [[nodiscard]] int peers() const {
        if (!is_inter()) return members_->size;
        return members_->self < members_->second_group ? members_->size - members_->second_group
                                                       : members_->second_group;
    }

    // Always false, for the checks that say whether all is well.
    bool reject(Arg role, Mistake mistake) {
        if (found_.fault == Fault::none || mistake.certainty > found_.certainty) {
            found_ = mistake;
            found_.parameter = static_cast<std::uint8_t>(row_.parameters.place_of(role));
        }
        return false;
    }

    // Numbers and pointers.

    bool check_not_negative(Arg role, std::int64_t value, int element = -1) {
        return value >= 0 || reject(role, {.fault = Fault::negative, .element = element, .value = value});
    }
    bool check_range(Arg role, std::int64_t value, std::int64_t most, int element = -1) {
        return (value >= 0 && value <= most) ||
               reject(role, {.fault = Fault::out_of_range, .element = element, .value = value, .limit = most});
    }
    bool check_pointer(Arg role, Certainty certainty = Certainty::proved) {
        return !has(role) || call_.get(role) != 0 ||
               reject(role, {.fault = Fault::null_pointer, .certainty = certainty});
    }
    void check_rank(Arg role, bool is_special) {
        if (is_special) return;
        members_ ? check_range(role, integer(role), peers() - 1) : check_not_negative(role, integer(role));
    }
    void check_root() {
        const int root = integer(Arg::root);
        if (members_) check_rank(Arg::root, is_inter() && (root == abi_.root || root == abi_.proc_null));
    }

    // Handles. Where nothing is done with one, as with the type of no elements, MPIs differ on what they take.

    [[nodiscard]] Word null_of(ObjectKind kind) const {
        return std::array{abi_.type_null, abi_.op_null, abi_.group_null, abi_.comm_null,
                          abi_.window_null}[static_cast<std::size_t>(kind)];
    }
    bool check_handle(Arg role, ObjectKind kind, Word given, bool is_used = true, int element = -1) {
        const Certainty certainty = is_used ? Certainty::proved : Certainty::suspected;
        if (given == 0 || given == null_of(kind)) {
            return reject(
                role, {.fault = Fault::null_handle, .certainty = certainty, .element = element, .value = given != 0});
        }
        if (!abi_.may_be_of_kind(given, null_of(kind))) {
            return reject(role, {.fault = Fault::not_a_handle,
                                 .certainty = certainty,
                                 .element = element,
                                 .value = static_cast<std::int64_t>(given)});
        }
        const Objects::Object* object = state_.objects.find(held_, kind, given);
        if (object == nullptr || object->life == Objects::Life::usable) return true;
        const bool moves_data = kind == ObjectKind::type && row_.shape != Shape::object;
        Mistake mistake{.fault = Fault::uncommitted,
                        .certainty = certainty,
                        .other_call = object->site.call,
                        .other_path = object->site.path,
                        .element = element};
        if (object->life == Objects::Life::uncommitted) return !moves_data || reject(role, mistake);
        if (state_.scope_of(held_, given) != nullptr) return true;
        if (moves_data) state_.distrust_type(held_, given);
        // MPI may have handed the handle out again, unseen. A type would have been seen when it was committed.
        mistake.fault = Fault::freed;
        mistake.certainty = moves_data && is_used ? Certainty::tolerated : Certainty::suspected;
        return reject(role, mistake);
    }
    void check_freeing(Arg role, ObjectKind kind) {
        if (!check_pointer(role)) return;
        const Word given = abi_.handle_at(call_.get(role));
        if (!check_handle(role, kind, given)) return;
        const bool is_predefined =
            kind == ObjectKind::communicator
                ? given == abi_.world || given == abi_.self
                : kind == ObjectKind::operation && std::ranges::count(abi_.reductions, given) > 0;
        if (is_predefined) reject(role, {.fault = Fault::predefined});
    }

    // What can be said of an argument without looking at the others, but for the communicator or window.
    void check_alone(Arg role) {
        using enum Arg;
        const int number = integer(role);
        switch (role) {
            case comm:
                if (!members_) check_handle(role, ObjectKind::communicator, handle(role));
                break;
            case window:
                if (!members_) check_handle(role, ObjectKind::window, handle(role));
                break;
            case group:
            case second_group:
                check_handle(role, ObjectKind::group, handle(role));
                break;
            case old_type:
                check_handle(role, ObjectKind::type, handle(role));
                break;
            case freed_comm:
                return check_freeing(role, ObjectKind::communicator);
            case freed_window:
                return check_freeing(role, ObjectKind::window);
            case freed_type:
            case committed_type:
                return check_freeing(role, ObjectKind::type);
            case freed_operation:
                return check_freeing(role, ObjectKind::operation);
            case freed_group:
                return check_freeing(role, ObjectKind::group);
            case destination:
            case target:
                return check_rank(role, number == abi_.proc_null);
            case source:
                return check_rank(role, number == abi_.proc_null || number == abi_.any_source);
            case root:
                return check_root();
            case receive_tag:
                if (number == abi_.any_tag) break;
                [[fallthrough]];
            case send_tag:
                check_range(role, number, state_.tag_ub);
                break;
            case color:
                if (number != abi_.undefined) check_not_negative(role, number);
                break;
            case group_tag:
            case request_count:
            case partitions:
            case dimensions:
            case nodes:
            case block_count:
            case block_length:
            case member_count:
                check_not_negative(role, number);
                break;
            case window_size:
            case partition_size:
            case file_size:
                check_not_negative(role, call_.get<std::int64_t>(role));
                break;
            case offset_unit:
                if (this->count(role) <= 0) reject(role, {.fault = Fault::not_positive, .value = this->count(role)});
                break;
            case lock_type:
                if (number != abi_.lock_exclusive && number != abi_.lock_exclusive + 1) {
                    reject(role, {.fault = Fault::unknown_constant, .value = number});
                }
                break;
            case window_base:
                if (call_.get<std::int64_t>(window_size) > 0) check_pointer(role, Certainty::tolerated);
                break;
            case requests:
                if (!has(request_count) || integer(request_count) > 0) check_pointer(role);
                break;
            case status:
                if (abi_.status_ignore != 0) check_pointer(role, Certainty::suspected);
                break;
            case completed_index:
                check_pointer(role, Certainty::suspected);
                break;
            case new_comm:
            case new_file:
            case new_window:
            case new_request:
            case new_persistent_request:
            case new_type:
            case new_operation:
            case new_group:
            case Arg::flag:
            case completed_count:
            case message:
                check_pointer(role);
                break;
            default:
                break;
        }
    }

    // Data.

    // A null buffer is MPI_BOTTOM, which is right for a type that holds addresses.
    void check_buffer(Arg role, std::int64_t elements, Word type, bool is_used) {
        if (!has(role) || call_.get(role) != 0 || elements <= 0) return;
        const ByteRun first = state_.layouts.of(held_, 1, type).bounds;
        if (first.offset != 0 || first.bytes == 0) return;
        reject(role, {.fault = Fault::null_pointer,
                      .certainty = is_used ? Certainty::tolerated : Certainty::suspected,
                      .limit = elements});
    }

    // False if the type is not fit to be asked about.
    bool check_data(const DataRoles& roles, bool is_used = true) {
        if (is_in_place(roles.buffer)) {
            // An empty buffer may be at any address, and Rust's is at that of MPI_IN_PLACE.
            const bool is_empty = has(roles.count) && count(roles.count) == 0;
            return reject(roles.buffer,
                          {.fault = Fault::in_place, .certainty = is_empty ? Certainty::suspected : Certainty::proved});
        }
        if (has(roles.counts)) return check_spread(roles, peers());
        const std::int64_t elements = has(roles.count) ? count(roles.count) : 1;
        if (!check_not_negative(roles.count, elements) ||
            !check_handle(roles.type, ObjectKind::type, handle(roles.type), is_used && elements > 0)) {
            return false;
        }
        check_buffer(roles.buffer, elements, handle(roles.type), is_used);
        return true;
    }

    bool check_spread(const DataRoles& roles, int ranks) {
        if (!check_pointer(roles.counts)) return false;
        bool is_used = false;
        for (int rank = 0; rank < ranks; ++rank) {
            const std::int64_t elements = count_at(roles.counts, rank);
            if (!check_not_negative(roles.counts, elements, rank)) return false;
            if (elements == 0 || (is_used && !has(roles.types))) continue;
            if (!check_pointer(roles.offsets) || !check_pointer(roles.types)) return false;
            const Word type = has(roles.types) ? abi_.handle_at(call_.get(roles.types), rank) : handle(roles.type);
            if (!(has(roles.types) ? check_handle(roles.types, ObjectKind::type, type, true, rank)
                                   : check_handle(roles.type, ObjectKind::type, type))) {
                return false;
            }
            if (has(roles.offsets) && count_at(roles.offsets, rank) == 0) {
                check_buffer(roles.buffer, elements, type, true);
            }
            is_used = true;
        }
        return is_used;
    }

    // `type` has the role of a type that is fit to be asked about, or is `limit`.
    void check_operation(Arg type) {
        const Word given = handle(Arg::operation);
        const auto place =
            static_cast<std::size_t>(std::ranges::find(abi_.reductions, given) - abi_.reductions.begin());
        const bool is_one_sided = has(Arg::window);
        if (place == abi_.reductions.size()) {
            if (check_handle(Arg::operation, ObjectKind::operation, given) && is_one_sided) {
                reject(Arg::operation, {.fault = Fault::unsuited_call});
            }
            return;
        }
        const std::string_view name = format::reduction_names[place];
        const auto number = static_cast<std::int64_t>(place) + 1;
        if ((name == "MPI_NO_OP" && !(is_one_sided && has(Arg::receive_buffer))) ||
            (name == "MPI_REPLACE" && !is_one_sided)) {
            reject(Arg::operation, {.fault = Fault::unsuited_call, .value = number});
        }
        if (type == Arg::limit || state_.suited_type[place] == handle(type)) return;

        const TypeName text = held_.without_lock([&] { return predefined_name(handle(type)); });
        const std::string_view type_name = text.view();
        Mistake mistake{.fault = Fault::unsuited_type, .certainty = Certainty::tolerated, .value = number};
        if (type_name.empty()) {
            // One-sided calls take a derived type if its elements are all alike. Some MPIs' collectives do too.
            mistake.certainty = Certainty::suspected;
            if (!is_one_sided) reject(Arg::operation, mistake);
        } else if (operation_applies(place, type_name)) {
            state_.suited_type[place] = handle(type);
        } else {
            mistake.type.assign(type_name);
            reject(Arg::operation, mistake);
        }
    }

    // Messages, one-sided transfers and files.
    void check_transfer() {
        using enum Arg;
        const auto is_used = [&](Arg peer) { return !has(peer) || integer(peer) != abi_.proc_null; };
        const bool reaches_target = is_used(target);
        const bool only_fetches = has(operation) && handle(operation) == abi_.reductions.back();
        bool knows_type = false;
        if (has(send_type) && !only_fetches) {
            check_data({has(partitions) ? limit : send_buffer, send_count, send_type},
                       is_used(destination) && reaches_target);
        }
        if (has(receive_type)) {
            check_data({has(partitions) ? limit : receive_buffer, receive_count, receive_type},
                       is_used(source) && reaches_target && !has(message));
        }
        if (has(target_type)) knows_type = check_data({limit, target_count, target_type}, reaches_target);
        if (has(type)) {
            const bool is_sent = is_used(destination) || is_used(source);
            for (const Arg role : {buffer, receive_buffer, compare_buffer, only_fetches ? limit : send_buffer}) {
                if (has(role)) knows_type = check_data({role, Arg::count, type}, is_sent && reaches_target);
            }
        }
        if (has(operation)) check_operation(!knows_type ? limit : has(type) ? type : target_type);
    }

    void check_collective() {
        using enum Arg;
        if (has(dimension_sizes)) return check_grid();
        if (is_inter() && has(root) && integer(root) == abi_.proc_null) return;
        const bool is_root = has(root) && integer(root) == (is_inter() ? abi_.root : members_->self);
        if (has(buffer)) check_data({buffer, Arg::count, type});
        if (!has(send_buffer)) return;
        if (row_.shape == Shape::neighbor) {
            // A rank may have no neighbours.
            if (has(send_count)) check_data(sent_roles, false);
            if (has(receive_count)) check_data(received_roles, false);
            return;
        }

        // Every rank has a part. The whole is on the root, or on every rank if there is none.
        const bool scatters = row_.shape == Shape::scatter || row_.shape == Shape::scatterv;
        const bool has_whole = is_root || !has(root);
        const bool part_is_in_whole = has_whole && !is_inter() && is_in_place(scatters ? receive_buffer : send_buffer);
        const bool has_part = !part_is_in_whole && !(is_root && is_inter());
        if (has(operation)) {
            check_reduction(has_part, has_whole);
        } else {
            if (has_part) check_data(scatters ? received_roles : sent_roles);
            if (has_whole) check_data(scatters ? sent_roles : received_roles);
        }
        // Open MPI lets some of these pass, and they do no harm if there are no elements.
        const bool has_elements = !has(operation) || has(receive_counts) || this->count(Arg::count) > 0;
        if (has_part && has_whole && has_elements && call_.get(send_buffer) != 0 &&
            call_.get(send_buffer) == call_.get(receive_buffer)) {
            reject(scatters ? receive_buffer : send_buffer,
                   {.fault = Fault::same_buffers, .certainty = Certainty::suspected});
        }
    }

    void check_reduction(bool sends, bool receives) {
        using enum Arg;
        bool knows_type = false;
        if (has(receive_counts)) {
            const int own_group = is_inter() ? members_->size - peers() : members_->size;
            knows_type = check_spread({.type = type, .counts = receive_counts}, own_group);
        } else {
            const bool gets_nothing = row_.blocking_form == Call::Exscan && members_->self == 0;
            knows_type = check_data({sends ? send_buffer : limit, Arg::count, type});
            if (receives && !gets_nothing) check_data({receive_buffer, Arg::count, type});
        }
        check_operation(knows_type ? type : limit);
    }

    void check_grid() {
        if (integer(Arg::dimensions) == 0 || !check_pointer(Arg::dimension_sizes)) return;
        std::int64_t ranks = 1;
        for (int at = 0; at < integer(Arg::dimensions) && ranks <= INT_MAX; ++at) {
            const std::int64_t size = count_at(Arg::dimension_sizes, at);
            if (!check_not_negative(Arg::dimension_sizes, size, at)) return;
            ranks *= size;
        }
        if (ranks > members_->size) {
            reject(Arg::dimension_sizes, {.fault = Fault::grid_too_large, .value = ranks, .limit = members_->size});
        }
    }

    // The arrays that a datatype or a group is made from.
    void check_construction() {
        using enum Arg;
        const int blocks = integer(block_count);
        if (blocks > 0 && check_pointer(block_lengths) && check_pointer(displacements) && check_pointer(old_types)) {
            for (int at = 0; has(block_lengths) && at < blocks && !is_proved(); ++at) {
                const std::int64_t length = count_at(block_lengths, at);
                check_not_negative(block_lengths, length, at);
                if (!has(old_types)) continue;
                check_handle(old_types, ObjectKind::type, abi_.handle_at(call_.get(old_types), at), length > 0, at);
            }
        }
        if (has(subarray_sizes) && integer(dimensions) > 0 && check_pointer(dimension_sizes) &&
            check_pointer(subarray_sizes) && check_pointer(subarray_starts)) {
            for (int at = 0; at < integer(dimensions); ++at) {
                const std::int64_t size = count_at(dimension_sizes, at);
                const std::int64_t part = count_at(subarray_sizes, at);
                if (!check_not_negative(dimension_sizes, size, at) || !check_range(subarray_sizes, part, size, at))
                    break;
                if (part > 0) check_range(subarray_starts, count_at(subarray_starts, at), size - part, at);
            }
        }
        if (integer(member_count) > 0 && found_.fault == Fault::none && check_pointer(member_ranks)) {
            int size = 0;
            held_.without_lock([&] { return query::group_size(handle(group), &size); });
            for (int at = 0; at < integer(member_count); ++at) {
                check_range(member_ranks, count_at(member_ranks, at), size - 1, at);
            }
        }
    }

    Held& held_;
    State& state_;
    const Abi& abi_;
    const AnyArguments& call_;
    const CallInfo& row_;
    const bool large_;
    std::optional<format::Members> members_;
    Mistake found_;
};

}  // namespace

format::Mistake check_arguments(Held& held, State& state, const AnyArguments& call, const format::Scope* scope,
                                bool large_counts) {
    return ArgumentCheck(held, state, call, scope, large_counts).run();
}

}  // namespace rollcall::mpi
