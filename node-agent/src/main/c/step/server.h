#pragma once

_Noreturn void serve_steps(int first_number);
